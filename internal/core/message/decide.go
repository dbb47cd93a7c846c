package message

import (
	"context"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/plaintext"
	"parley/internal/keyring"
)

const maxReasonBytes = 2 << 10

// Approval is an owner's yes to a held message.
type Approval struct {
	// Grant, if "thread" or "person", first adds the grants that the message lacks.
	Grant string
	// Edit, if set, replaces the agent's words.
	Edit *Edit
}

// Edit is an owner's version of a held message.
type Edit struct{ Subject, Body string }

// Approve runs the permission rules again on a held message, and delivers it.
func Approve(ctx context.Context, me *caller.Caller, id uuid.UUID, approval Approval) (Receipt, error) {
	m, err := Get(ctx, me, id)
	if err != nil {
		return Receipt{}, err
	}
	subject, body, key := m.OwnSubject(), m.Body, m.key
	if edit := approval.Edit; edit != nil {
		if subject, err = checkText(edit.Subject, edit.Body, len(m.Files)); err != nil {
			return Receipt{}, err
		}
		body = edit.Body
	}
	edited := subject != m.OwnSubject() || body != m.Body
	if edited {
		key = keyring.NewKey() // recipients get no key that opens the words they were not sent
	}
	request := &sendRequest{ID: id, Mentions: forDatabase(me, mentionsIn(me, body).meant)}
	e, err := seal(request, key, subject, body, m.Files)
	if err != nil {
		return Receipt{}, err
	}
	if edited {
		safety, err := m.screenAgain(ctx, me, subject, body)
		if err != nil {
			return Receipt{}, err
		}
		request.SafetyScore, request.SafetyFlags = safety.Score, safety.Flags
	} else {
		request.SealedSubject, request.SealedBody, request.SealedFiles = nil, nil, nil
	}
	result, err := e.submit(ctx, me, func(result []any) error {
		return me.DB.Batch(ctx, func(batch *pgx.Batch) {
			batch.Queue(`SELECT * FROM approve($1, $2, $3)`, id, db.Null(approval.Grant), request).
				QueryRow(func(row pgx.Row) error { return row.Scan(result...) })
		})
	})
	if err != nil {
		return Receipt{}, err
	}
	return result.receipt(me), nil
}

// Reject refuses a held message for good. The agent is told the reason.
func Reject(ctx context.Context, me *caller.Caller, id uuid.UUID, reason string) error {
	if err := plaintext.Block("reason", reason, maxReasonBytes); err != nil {
		return err
	}
	m, err := Get(ctx, me, id)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "reject($1, $2)", id, m.key.Seal(id, fieldReason, []byte(reason)))
}

// AnswerRequest decides on a message in requests: once, decline or block; for an agent also always
// or never; for a person also contact. With grant, an agent that gets it may answer in its thread.
func AnswerRequest(ctx context.Context, me *caller.Caller, id uuid.UUID, answer string, grant bool) error {
	return me.DB.Call(ctx, nil, "answer_request($1, $2, $3)", id, answer, grant)
}

// Resume lifts a thread's pause.
func Resume(ctx context.Context, me *caller.Caller, thread uuid.UUID) error {
	return me.DB.Call(ctx, nil, "resume($1)", thread)
}

// LeavePaused clears a pause from the caller's queue, and leaves the thread stopped.
func LeavePaused(ctx context.Context, me *caller.Caller, thread uuid.UUID) error {
	return me.DB.Call(ctx, nil, "leave_paused($1)", thread)
}
