// Package operator is what the operator's commands ask of the database: its key, its first invite and its state.
package operator

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/auth/secret"
	"parley/internal/keyring"
)

// HasKey reports whether the database has been used with some key-encryption key.
func HasKey(ctx context.Context, jobs *pgxpool.Pool) (has bool, err error) {
	err = jobs.QueryRow(ctx, `SELECT EXISTS (SELECT FROM key_checks)`).Scan(&has)
	return has, err
}

// AdoptKey fails unless ring holds every key that the database needs, and has it wrap under the
// version that the database says. A new database takes ring's as its own.
func AdoptKey(ctx context.Context, jobs *pgxpool.Pool, ring *keyring.Ring) error {
	if _, err := jobs.Exec(ctx, `
		INSERT INTO key_checks (version, check_value) SELECT $1, $2 WHERE NOT EXISTS (SELECT FROM key_checks) ON CONFLICT DO NOTHING`,
		ring.Current(), ring.Check(ring.Current())); err != nil {
		return err
	}
	var version, wrapping int
	var check []byte
	rows, _ := jobs.Query(ctx, `
		SELECT version, check_value, wrapping_version() FROM key_checks
		WHERE version = wrapping_version() OR version IN (SELECT key_version FROM vaults)`)
	_, err := pgx.ForEachRow(rows, []any{&version, &check, &wrapping}, func() error {
		if !bytes.Equal(ring.Check(version), check) {
			return fmt.Errorf("this is not the key that the database was encrypted with (version %d): pass the original with --keys", version)
		}
		return nil
	})
	if err == nil {
		ring.Become(ring, wrapping)
	}
	return err
}

// Invite mints an invite code. If the server has no admin when it is used, it creates one.
func Invite(ctx context.Context, jobs *pgxpool.Pool) (code string, err error) {
	return mintInvite(ctx, jobs, false)
}

// StartInvite mints the code that a server with no admin prints. It may linger in a log, so it
// replaces the one from the last start, and stops working once there is an admin.
func StartInvite(ctx context.Context, jobs *pgxpool.Pool) (code string, err error) {
	return mintInvite(ctx, jobs, true)
}

func mintInvite(ctx context.Context, jobs *pgxpool.Pool, fromStart bool) (code string, err error) {
	code = secret.New(secret.Invite)
	_, err = jobs.Exec(ctx, `
		WITH replaced AS (DELETE FROM invites WHERE $3 AND from_start AND used_at IS NULL)
		INSERT INTO invites (hash, prefix, makes_admin, from_start)
		SELECT sha256($1), $2, NOT EXISTS (SELECT FROM accounts WHERE is_admin), $3`,
		secret.Proof(code), secret.Prefix(code), fromStart)
	return code, err
}

// HasAdmin reports whether anyone is the admin yet.
func HasAdmin(ctx context.Context, jobs *pgxpool.Pool) (has bool, err error) {
	err = jobs.QueryRow(ctx, `SELECT EXISTS (SELECT FROM accounts WHERE is_admin)`).Scan(&has)
	return has, err
}

// DropPublicDomains applies --public-mail-domains to addresses that were given before it was set.
func DropPublicDomains(ctx context.Context, jobs *pgxpool.Pool, domains []string) error {
	for _, domain := range domains {
		const isUnder = ` WHERE '.' || work_domain LIKE '%.' || $1`
		if _, err := jobs.Exec(ctx, `
			WITH pending AS (UPDATE email_links SET work_domain = NULL`+isUnder+`)
			SELECT set_work_domain(id, NULL) FROM accounts`+isUnder, domain); err != nil {
			return err
		}
	}
	return nil
}
