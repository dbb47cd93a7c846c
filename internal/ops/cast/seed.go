package cast

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/auth/signin"
	"parley/internal/auth/workdomain"
	"parley/internal/core/agent"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/outside"
	"parley/internal/input/address"
	"parley/internal/keyring"
)

// Credentials are a cast's secrets, by address.
type Credentials struct {
	Passwords map[string]string `json:"passwords"`
	Tokens    map[string]string `json:"tokens"`
}

// Seed stores all of a cast, or none of it. It refuses once any account exists.
func (c Cast) Seed(ctx context.Context, jobs *pgxpool.Pool, ring *keyring.Ring) (Credentials, error) {
	s := seeder{
		ctx: ctx, ring: ring, members: map[string]member{}, projects: map[string]team{},
		Credentials: Credentials{Passwords: map[string]string{}, Tokens: map[string]string{}},
	}
	return s.Credentials, pgx.BeginFunc(ctx, jobs, func(tx pgx.Tx) error {
		s.tx = tx
		var inUse bool
		if err := tx.QueryRow(ctx, `SELECT EXISTS (SELECT FROM accounts) FROM installation FOR UPDATE`).Scan(&inUse); err != nil {
			return err
		} else if inUse {
			return errors.New("the database has accounts already, and only an empty one can be seeded")
		}
		return cmp.Or(
			each(&s, "people", c.People, s.person), each(&s, "contacts", c.Contacts, s.contact), each(&s, "projects", c.Projects, s.project),
			each(&s, "grants", c.Grants, s.grant), each(&s, "rules", c.Rules, s.rule), each(&s, "blocks", c.Blocks, s.block))
	})
}

// seeder keeps its first error, and does nothing after it.
type seeder struct {
	Credentials
	ctx      context.Context
	tx       pgx.Tx
	ring     *keyring.Ring
	members  map[string]member
	projects map[string]team
	err      error
}

// member is a person or an agent of the cast.
type member struct {
	id      int64
	address string
	vault   *keyring.Vault // the account's
}

// team is a project of the cast.
type team struct {
	id     int64
	joined map[int64]bool
}

func each[T any](s *seeder, list string, items []T, add func(T)) error {
	for i, item := range items {
		if add(item); s.err != nil {
			return fmt.Errorf("entry %d of %q: %w", i+1, list, s.err)
		}
	}
	return nil
}

func (s *seeder) ok(err error) bool {
	s.err = cmp.Or(s.err, db.Translate(err))
	return s.err == nil
}

func (s *seeder) exec(sql string, args ...any) {
	if s.err == nil {
		_, err := s.tx.Exec(s.ctx, sql, args...)
		s.ok(err)
	}
}

func (s *seeder) person(p Person) {
	handle, err := address.PersonHandle(p.Handle)
	if !s.ok(err) {
		return
	}
	keys := caller.MakeAccountKeys(s.ring)
	owner := member{keys.Vault.ID, "@" + handle, keys.Vault}
	s.members[owner.address] = owner
	s.exec(`SELECT create_account($1, $2, $3, $4, $5, $6, $7)`,
		owner.id, handle, p.Admin, keys.Wrapped.Version, keys.Wrapped.Wrapped, keys.HomeID, keys.HomeKey)
	if email := strings.TrimSpace(p.Email); email != "" {
		domain, err := workdomain.Of(email)
		s.ok(err)
		s.exec(`UPDATE accounts SET sealed_email = $2, work_domain = $3 WHERE id = $1`,
			owner.id, owner.vault.Seal(caller.RowID(owner.id), caller.EmailField, []byte(email)), db.Null(domain))
	}
	if p.Password == nil || *p.Password {
		s.Passwords[owner.address] = strings.ToLower(rand.Text())
		password, err := signin.NewPassword(s.ctx, s.Passwords[owner.address])
		s.ok(err)
		s.exec(`SELECT set_password($1, $2, $3)`, owner.id, password.Recipe, password.Derived)
	}
	for _, a := range p.Agents {
		s.agent(owner, a)
	}
}

func (s *seeder) agent(owner member, a Agent) {
	handle, err := address.Handle(a.Handle)
	added := member{address: owner.address + "/" + handle, vault: owner.vault}
	if !s.ok(err) || !s.ok(s.tx.QueryRow(s.ctx, `SELECT add_agent($1, $2, $3)`,
		owner.id, added.address, cmp.Or(word(a.Policy), agent.DefaultPolicy)).Scan(&added.id)) {
		return
	}
	token := secret.New(secret.Token)
	s.members[added.address], s.Tokens[added.address] = added, token
	s.exec(`SELECT add_credential($1, $2, $3)`, added.id, secret.Proof(token), secret.Prefix(token))
	if a.A2AURL != "" || a.A2ACredential != "" {
		// Which networks may be called is for the server to say, when it calls.
		anywhere := egress.Options{PlainLoopback: true, Allow: []netip.Prefix{netip.MustParsePrefix("0.0.0.0/0"), netip.MustParsePrefix("::/0")}}
		link, err := outside.NewLink(a.A2AURL, a.A2ACredential)
		s.ok(cmp.Or(err, egress.CheckURL(link.URL, anywhere)))
		s.exec(`SELECT link_outside_agent($1, $2, $3, $4, $5)`, append([]any{added.id}, link.Stored(owner.vault, added.address)...)...)
	}
}

func word(typed string) string { return strings.ToLower(strings.TrimSpace(typed)) }
