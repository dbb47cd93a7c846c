package message

import (
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/db"
	"parley/internal/refusal"
)

// sendRequest is the SQL type send_request, field for field.
type sendRequest struct {
	Proof         string
	ID, NewThread uuid.UUID

	Addresses       []string
	SessionHashes   [][]byte // as far as the last recipient that has one
	Project         *string
	Thread, ReplyTo *uuid.UUID
	Mentions        []string

	Session                *int32
	NoReply, RequestAccess bool
	KeyHash, RequestHash   []byte

	Task                  *uuid.UUID
	TaskState, TaskWorker *string
	SealedKey             []byte

	QuestionHash, SealedChoices []byte

	SealedSubject, SealedBody, SealedFiles []byte
	FileIDs                                []uuid.UUID
	Fingerprint                            int64
	SafetyScore                            int
	SafetyFlags                            []string
	HasCredential                          bool

	Vaults                  []int64
	WrappedKeys, Signatures [][]byte
}

// request describes a checked draft to the database, except for its content and keys.
func (d *Draft) request(me *caller.Caller) *sendRequest {
	id := newID()
	r := &sendRequest{
		Proof: me.DB.Proof(), ID: id, NewThread: newID(),
		Project: db.Null(d.Project), Thread: db.Null(d.Thread), ReplyTo: db.Null(d.ReplyTo),
		Session: db.Null(d.Session), NoReply: d.NoReply, RequestAccess: d.RequestAccess,
		Task: db.Null(d.Task), TaskState: db.Null(d.TaskState), TaskWorker: db.Null(d.Worker), SealedKey: d.sealedKey(me, id),
		FileIDs: d.attached.ids(), Fingerprint: fingerprint(me, d),
	}
	r.KeyHash, r.RequestHash = d.retryHashes(me)
	for i, recipient := range d.recipients {
		r.Addresses = append(r.Addresses, recipient.String())
		if recipient.Session != "" && !d.isReply() {
			r.SessionHashes = append(r.SessionHashes, make([][]byte, i-len(r.SessionHashes))...)
			r.SessionHashes = append(r.SessionHashes, agent.SessionHash(me, r.Addresses[i], recipient.Session))
		}
	}
	if len(d.To) == 0 {
		r.Mentions = forDatabase(me, d.mentions.meant)
	}
	return r
}

// sendResult is the SQL type send_result: a stored message, a refusal, or the keys that were missing.
type sendResult struct {
	id, thread, openTask uuid.UUID
	holdReason           *string
	recipients, outcomes []string
	turnsLeft, inboxes   *int
	refusal              *sendRefusal
	needs                []caller.WrappedVault
}

type sendRefusal struct {
	refusal.Error
	// About is the address that nobody has.
	About string
}

func (r *sendResult) columns() []any {
	return []any{&r.id, &r.thread, &r.holdReason, &r.recipients, &r.outcomes, &r.turnsLeft, &r.openTask, &r.inboxes, &r.refusal, &r.needs}
}
