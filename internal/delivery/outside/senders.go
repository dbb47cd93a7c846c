package outside

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/delivery/outbox"
	"parley/internal/keyring"
)

const (
	// A delivery leaves a notice for the agent, which becomes one for each thread that has new mail.
	mailKind   = "outside_mail"
	threadKind = "outside_thread"

	sessionName = "a2a"
	busyWait    = 2 * time.Second
)

// Senders has one for each kind of notice. They need a worker of their own, since a call may take minutes.
func (s *Services) Senders() map[string]outbox.Sender {
	return map[string]outbox.Sender{mailKind: sortMail, threadKind: s.runThread}
}

func sortMail(ctx context.Context, notice outbox.Notice) error {
	_, err := notice.DB.Exec(ctx, `SELECT sort_outside_mail($1)`, notice.Target)
	return err
}

// runThread does what is due in one thread, and asks to be run again if more will be. Only the
// thread's own row is read and written past the row policies.
func (s *Services) runThread(ctx context.Context, notice outbox.Notice) error {
	var (
		agent                   int64
		address                 string
		counts                  bool
		untilRetry              time.Duration
		sealedLink, sealedState []byte
		wrapped                 caller.WrappedVault
	)
	c := &conversation{Services: s, notice: notice}
	err := notice.DB.QueryRow(ctx, `
		SELECT o.agent_id, p.address, still_counts(o.credential_id), o.answers_directly, greatest(t.retry_at - now(), '0'), o.sealed, t.sealed, t.thread_id,
		       v.account_id, v.key_version, v.wrapped
		FROM outside_threads t JOIN outside_agents o USING (agent_id) JOIN parties p ON p.id = o.agent_id JOIN vaults v ON v.account_id = o.account_id
		WHERE t.id = $1`, notice.Target).
		Scan(&agent, &address, &counts, &c.answersDirectly, &untilRetry, &sealedLink, &sealedState, &c.thread, &wrapped.ID, &wrapped.Version, &wrapped.Wrapped)
	switch {
	case errors.Is(err, pgx.ErrNoRows):
		return nil
	case err != nil:
		return err
	case !counts:
		return park(ctx, notice, agent)
	case untilRetry > 0:
		return again(ctx, notice, untilRetry)
	}
	if s.agents.Take(agent, 1) != nil {
		return again(ctx, notice, busyWait)
	}
	defer s.agents.Give(agent, 1)
	if s.accounts.Take(wrapped.ID, 1) != nil {
		return again(ctx, notice, busyWait)
	}
	defer s.accounts.Give(wrapped.ID, 1)

	vault, err := s.gate.Unwrap(wrapped)
	if err != nil {
		return err
	}
	if c.link, err = openLink(vault, address, sealedLink); err != nil {
		return err
	}
	if c.me, err = s.gate.Agent(ctx, c.link.token(vault), caller.MCP); err != nil {
		return err
	}
	if c.session, err = s.sessions.Open(ctx, c.me, sessionName); err != nil {
		return err
	}
	if sealedState != nil {
		if c.progress, err = keyring.JSON[progress](vault.Open(c.thread[:], c.field(), sealedState)); err != nil {
			return err
		}
	}
	return c.run(ctx)
}

func again(ctx context.Context, notice outbox.Notice, wait time.Duration) error {
	_, err := notice.DB.Exec(ctx, `SELECT nudge($1, $2, now() + $3)`, threadKind, notice.Target, wait)
	return err
}

// park stops a thread until its agent is signed in again or its account is restored, which may have happened just now.
func park(ctx context.Context, notice outbox.Notice, agent int64) error {
	if _, err := notice.DB.Exec(ctx, `UPDATE outside_threads SET is_parked = true WHERE id = $1`, notice.Target); err != nil {
		return err
	}
	_, err := notice.DB.Exec(ctx, `SELECT nudge_outside_agent(agent_id) FROM outside_agents WHERE agent_id = $1 AND still_counts(credential_id)`, agent)
	return err
}
