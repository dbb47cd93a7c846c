package outside

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// A person waits for a check.
const checkTimeout = 15 * time.Second

// Health is what an owner is shown of an outside agent's service. It never holds the credential.
type Health struct {
	URL           string
	HasCredential bool
	// IsSignedIn is false once its connection has been revoked. Nothing is passed on then.
	IsSignedIn          bool
	CalledAt, ReachedAt *time.Time
	Problem             string // with the latest call
}

// Create makes an outside agent, if its service answers, and returns its address.
func (s *Services) Create(ctx context.Context, me *caller.Caller, handle, url, credential string) (string, error) {
	handle, err := address.Handle(handle)
	if err != nil {
		return "", err
	}
	link, card, err := s.tryLink(ctx, me, url, credential)
	if err != nil {
		return "", err
	}
	made := me.Address + "/" + handle
	args := append([]any{handle, agent.DefaultPolicy}, link.Stored(me.Vault, made)...)
	if err := me.DB.Call(ctx, nil, "create_outside_agent($1, $2, $3, $4, $5, $6)", args...); err != nil {
		return "", err
	}
	if err := copyCard(ctx, me, made, link, card); err != nil {
		return "", err
	}
	return made, noteCall(ctx, me, made, "")
}

// Relink replaces both the URL and the credential, so that the old credential never goes to a new place.
func (s *Services) Relink(ctx context.Context, me *caller.Caller, agent, url, credential string) error {
	if _, _, err := load(ctx, me, agent); err != nil {
		return err
	}
	link, _, err := s.tryLink(ctx, me, url, credential)
	if err != nil {
		return err
	}
	if err := me.DB.Call(ctx, nil, "relink_outside_agent($1, $2, $3, $4, $5)", append([]any{agent}, link.Stored(me.Vault, agent)...)...); err != nil {
		return err
	}
	return noteCall(ctx, me, agent, "")
}

// Check calls an agent's service now, and notes how that went.
func (s *Services) Check(ctx context.Context, me *caller.Caller, agent string) error {
	link, _, err := load(ctx, me, agent)
	if err != nil {
		return err
	}
	s.cards.Remove(link.Nonce)
	_, err = s.try(ctx, me, link)
	if p, ok := errors.AsType[*problem](err); ok {
		return noteCall(ctx, me, agent, p.text)
	} else if err != nil {
		return err
	}
	return noteCall(ctx, me, agent, "")
}

func (s *Services) tryLink(ctx context.Context, me *caller.Caller, url, credential string) (Link, *sdk.AgentCard, error) {
	link, err := NewLink(url, credential)
	if err != nil {
		return link, nil, err
	}
	card, err := s.try(ctx, me, link)
	if p, ok := errors.AsType[*problem](err); ok {
		err = refusal.New(refusal.Invalid, "Parley could not use that service. %s", p.text).Then("Check the URL and the credential. Nothing was saved.")
	}
	return link, card, err
}

// try reads the card. Since most cards are public, it also asks for a task that does not exist, which
// starts no work and shows whether the endpoint is there and takes the credential.
func (s *Services) try(ctx context.Context, me *caller.Caller, link Link) (*sdk.AgentCard, error) {
	at, err := s.at(link)
	if err != nil {
		return nil, err
	} else if err = me.DB.Call(ctx, nil, "allow_outside_check()"); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	card, err := at.readCard(ctx)
	if err != nil {
		return nil, err
	}
	client, err := at.connect(ctx, card)
	if err != nil {
		return nil, err
	}
	_, err = client.GetTask(ctx, &sdk.GetTaskRequest{ID: sdk.TaskID(uuid.NewString())})
	if err != nil && (at.status == 0 || at.status == http.StatusUnauthorized || at.status == http.StatusForbidden || errors.Is(err, sdk.ErrUnauthenticated)) {
		return nil, at.explain(err)
	}
	return card, nil
}

// copyCard lets others find the agent by what it does. A card past Parley's limits is left for the owner to write.
func copyCard(ctx context.Context, me *caller.Caller, address string, link Link, card *sdk.AgentCard) error {
	var skills []string
	for _, skill := range card.Skills {
		skills = append(skills, strings.Join(strings.Fields(strings.ReplaceAll(skill.Name, ":", " ")+": "+skill.Description), " "))
	}
	err := agent.SetCard(ctx, me, address, link.withoutCredential(card.Description), link.withoutCredential(strings.Join(skills, "\n")))
	if refusal.Is(err, refusal.TooLarge) || refusal.Is(err, refusal.Invalid) {
		return nil
	}
	return err
}

// HealthOf describes one of the caller's outside agents.
func HealthOf(ctx context.Context, me *caller.Caller, agent string) (Health, error) {
	_, health, err := load(ctx, me, agent)
	return health, err
}

func load(ctx context.Context, me *caller.Caller, agent string) (Link, Health, error) {
	row, err := db.One[struct {
		Sealed              []byte
		IsSignedIn          bool
		CalledAt, ReachedAt *time.Time
		Problem             string
	}](ctx, me.DB, "outside agent", `
		SELECT sealed, EXISTS (SELECT FROM credentials WHERE id = credential_id AND revoked_at IS NULL), called_at, reached_at, coalesce(problem, '')
		FROM outside_agents WHERE agent_id = (SELECT id FROM parties WHERE address = $1)`, agent)
	if err != nil {
		return Link{}, Health{}, err
	}
	link, err := openLink(me.Vault, agent, row.Sealed)
	return link, Health{link.URL, link.Credential != "", row.IsSignedIn, row.CalledAt, row.ReachedAt, row.Problem}, err
}

func noteCall(ctx context.Context, me *caller.Caller, agent, problem string) error {
	return me.DB.Call(ctx, nil, "note_outside_call($1, $2)", agent, db.Null(problem))
}
