package webhook

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/delivery/outbox"
)

const (
	// Kind is the kind of the outbox's rows that say a webhook may have something to hear.
	Kind = "webhook"
	// Forbidden is the extension's error code for access that has been withdrawn.
	Forbidden = -32024

	rememberedEvents = 1000
	// An event that the receiver keeps turning down is skipped, so that it does not hold up the rest.
	triesWhenRefused = 10
)

// Sender posts a webhook's next event, and asks to be run again if there are more.
func (h *Hooks) Sender(gate *caller.Gate) outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		var (
			agent           int64
			isLive, expired bool
			suspended       bool
			sealed          []byte
			found           pending
		)
		row := notice.DB.QueryRow(ctx, `
			SELECT w.agent_id, is_live(w), w.expires_at <= now(), suspended_since(w.account_id) IS NOT NULL,
			       w.sealed, next_events(w.agent_id, w.session, w.position, w.page_end, 2, w.told),
			       v.account_id, v.key_version, v.wrapped
			FROM webhooks w JOIN vaults v USING (account_id) WHERE w.id = $1`, notice.Target)
		vault, err := gate.ScanVault(row, &agent, &isLive, &expired, &suspended, &sealed, &found)
		if vault == nil {
			return err
		}
		t, err := openTarget(vault, agent, sealed)
		switch {
		case err != nil:
			return err
		case !isLive:
			if err := remove(ctx, notice, agent); err != nil || expired {
				return err
			}
			return h.post(ctx, t, "msg_terminated_"+rand.Text(), map[string]any{"type": "terminated", "error": map[string]any{
				"code": Forbidden, "message": "Forbidden", "data": map[string]string{"reason": "Access revoked"},
			}})
		case suspended:
			return nil // restoring the account runs this again
		case len(found.Events) == 0:
			_, err := notice.DB.Exec(ctx, `
				UPDATE webhooks SET position = $2, page_end = $3
				WHERE id = $1 AND position <= $2 AND (position, page_end) IS DISTINCT FROM ($2, $3)`, notice.Target, found.Head, found.PageEnd)
			return err
		}
		event, position := found.event(0), found.Events[0].Position
		event.Cursor = cursorAt(position)
		id := fmt.Sprintf("msg_%x", vault.Fingerprint("webhook message", []byte(t.ID), caller.RowID(position), event.ID[:])[:16])
		return settle(ctx, notice, found, h.post(ctx, t, id, event))
	}
}

func (h *Hooks) post(ctx context.Context, t target, id string, message any) error {
	request, err := t.request(ctx, id, message)
	if err != nil {
		return err
	}
	return outbox.Post(h.Client, request)
}

// settle moves a webhook past its first event, unless that is to be tried again.
func settle(ctx context.Context, notice outbox.Notice, found pending, failure error) error {
	ctx, cancel := outbox.Recording(ctx)
	defer cancel()
	status, _ := errors.AsType[outbox.Answered](failure)
	skipped := status == http.StatusGone || status == http.StatusRequestEntityTooLarge ||
		errors.Is(failure, outbox.ErrPermanent) && notice.Attempt >= triesWhenRefused
	if failure != nil && !skipped {
		_, err := notice.DB.Exec(ctx, `UPDATE webhooks SET failing = true WHERE id = $1 AND NOT failing`, notice.Target)
		return errors.Join(errors.New(failure.Error()), err) // no longer permanent
	}
	_, err := notice.DB.Exec(ctx, `
		UPDATE webhooks SET position = $2, page_end = $6, told = $3::uuid || told[:$4::integer - 1],
			delivered_at = CASE WHEN $5 THEN now() ELSE delivered_at END, failing = NOT $5
		WHERE id = $1`, notice.Target, found.Events[0].Position, found.Events[0].ID, rememberedEvents, failure == nil, found.PageEnd)
	if err == nil && len(found.Events) > 1 {
		_, err = notice.DB.Exec(ctx, `SELECT nudge($1, $2)`, Kind, notice.Target)
	}
	return err
}

func remove(ctx context.Context, notice outbox.Notice, agent int64) error {
	var batch pgx.Batch
	batch.Queue(`SELECT FROM mailboxes WHERE party_id = $1 FOR NO KEY UPDATE`, agent)
	batch.Queue(`DELETE FROM webhooks WHERE id = $1`, notice.Target)
	batch.Queue(`SELECT flag_webhooks($1)`, agent)
	return notice.DB.SendBatch(ctx, &batch).Close()
}
