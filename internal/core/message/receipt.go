package message

import (
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

// Receipt is what a sender is told.
type Receipt struct {
	ID         uuid.UUID   `json:"id"`
	Thread     uuid.UUID   `json:"thread"`
	State      string      `json:"state"` // sent or held
	Next       string      `json:"next,omitempty"`
	Recipients []Recipient `json:"recipients"`
	// TurnsLeft is set once a thread nears its pause.
	TurnsLeft *int `json:"turns_left,omitempty"`
	// HoldReason is review, access or credential.
	HoldReason string `json:"hold_reason,omitempty"`
	// Task is the task that the message opened. It has the message's id.
	Task uuid.UUID `json:"task,omitzero"`
	// IsRepeat is set when this is the first result of an earlier send with the same key.
	IsRepeat bool `json:"-"`
}

// complete adds what the sender's side knows: id is the one it offered, and credential what it found.
func (r *Receipt) complete(d *Draft, id uuid.UUID, credential string) {
	r.IsRepeat = r.ID != id
	if d.TaskState == Submitted {
		r.Task = r.ID
	}
	if r.HoldReason == "credential" {
		r.Next = "It is held because it seems to contain a credential (" + credential + "). " + r.Next
	}
}

// Recipient says where a message stands with one of those that it was for.
type Recipient struct {
	To string `json:"to"`
	// Outcome is delivered, pending (it waits in requests), refused, or held (it waits for review).
	Outcome string `json:"outcome"`
	// State, on a stored message, is held, rejected, waiting, delivered, read or refused.
	State string `json:"state,omitempty"`
	// Code and Next explain a refusal.
	Code refusal.Code `json:"code,omitempty"`
	Next string       `json:"next,omitempty"`
}

// decision is the database's answer to a send or an approval: a result, a refusal that was
// committed, or the keys that it needs.
type decision struct {
	ID         uuid.UUID             `json:"id"`
	Thread     uuid.UUID             `json:"thread"`
	HoldReason string                `json:"hold_reason"`
	To         []string              `json:"to"`
	Outcomes   []string              `json:"outcomes"`
	TurnsLeft  *int                  `json:"turns_left"`
	Refusal    *refusal.Error        `json:"refusal"`
	Needs      []caller.WrappedVault `json:"needs"`
}

func (d decision) receipt(me *caller.Caller) Receipt {
	receipt := Receipt{ID: d.ID, Thread: d.Thread, State: "sent", TurnsLeft: d.TurnsLeft, Recipients: make([]Recipient, len(d.To))}
	if d.HoldReason != "" {
		receipt.State, receipt.HoldReason = "held", d.HoldReason
		receipt.Next = "It reaches nobody until " + me.Owner() + " approves it. The outcome will appear in your inbox."
	}
	for i, to := range d.To {
		receipt.Recipients[i] = recipientIn(d.Outcomes[i], to, me)
	}
	return receipt
}

// recipientIn explains one of the database's outcomes or delivery states.
func recipientIn(state, to string, me *caller.Caller) Recipient {
	r := Recipient{To: to, Outcome: state}
	switch state {
	case "read":
		r.Outcome = "delivered"
	case "pending", "waiting":
		r.Outcome, r.Next = "pending", "It waits for "+caller.OwnerOf(to)+" to accept it."
	case "no_grant":
		r.Outcome, r.Code, r.Next = "refused", refusal.NoGrant, me.Owner()+" can add a grant for "+caller.OwnerOf(to)+"."
	case "refused":
		r.Code, r.Next = refusal.NotAccepting, "Only "+caller.OwnerOf(to)+" can change that."
	case "rejected":
		r.Outcome = "refused"
	}
	return r
}
