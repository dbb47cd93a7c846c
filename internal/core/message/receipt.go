package message

import (
	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/refusal"
)

// Receipt is what a sender is told.
type Receipt api.Receipt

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
type Recipient = api.Recipient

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
