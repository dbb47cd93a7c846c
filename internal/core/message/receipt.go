package message

import (
	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// Receipt is what a sender is told.
type Receipt api.Receipt

// complete adds what the sender's side knows: id is the one it offered, and credential what it found.
func (r *Receipt) complete(d *Draft, id uuid.UUID, credential string) {
	r.IsRepeat = r.ID != id
	if d.TaskState == Submitted && d.Task == uuid.Nil {
		r.Task = r.ID
	}
	if r.HoldReason == "credential" {
		r.Next = "It is held because it seems to contain a credential (" + credential + "). " + r.Next
	}
}

// Recipient says where a message stands with one of those that it was for.
type Recipient = api.Recipient

func (r *sendResult) receipt(me *caller.Caller) Receipt {
	receipt := Receipt{ID: r.id, Thread: r.thread, State: "sent", TurnsLeft: r.turnsLeft, Recipients: make([]Recipient, len(r.recipients))}
	if r.holdReason != nil {
		receipt.State, receipt.HoldReason = "held", *r.holdReason
		receipt.Next = "It reaches nobody until " + me.Owner() + " approves it. The outcome will appear in your inbox."
	} else if r.openTask != uuid.Nil {
		receipt.Next = "Task " + r.openTask.String() + " is still open: a reply does not end it. When it is done, call update_task with the state completed."
	}
	for i, to := range r.recipients {
		receipt.Recipients[i] = recipientIn(r.outcomes[i], to, me)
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
		if address.IsRemote(to) {
			r.Next = "Only " + caller.OwnerOf(to) + " or the admin of one of the two servers can change that."
		}
	case "queued":
		r.Next = "It is on its way to " + address.HostOf(to) + ". You will be told if it does not arrive."
	case "rejected":
		r.Outcome = "refused"
	}
	return r
}
