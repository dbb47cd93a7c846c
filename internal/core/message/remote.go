package message

import (
	"cmp"
	"slices"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

func (d *Draft) startsRemoteThread() bool {
	return !d.isReply() && slices.ContainsFunc(d.recipients, func(a address.Address) bool { return a.Host != "" })
}

// whyNot explains each code with which a message can fail to get into another server. These are
// this server's words, so that a peer can put none of its own outside the untrusted field.
var whyNot = map[refusal.Code]string{
	"unknown_recipient": "Nobody there has that address. Check the spelling.",
	"not_found":         "That server does not have you in this thread. Start a new one.",
	"no_reply_wanted":   "It answers a message that needs no reply. For a new matter, start a new thread.",
	"repeated":          "That server has had these words from you twice in this thread in the past hour.",
	"over_budget":       "You have used your hourly budget for this thread on that server. Wait before you write again.",
	"paused":            "The thread is paused on that server too. A person there can press Resume.",
	"rate_limited":      "You have reached an hourly limit on that server. Try again later.",
	"too_large":         "It passes a size limit or your quota on that server.",
	"task_ended":        "The task has ended on that server.",
	"invalid":           "That server could not take the message as it was written.",
}

// whyFailed explains the codes of a message that got no answer.
var whyFailed = map[refusal.Code]string{
	"unreachable": "That server did not take it within three days. Your admin can see why.",
	"not_listed":  "This server stopped exchanging mail with that one before it left.",
	"withdrawn":   "It was stopped before it left, by a block or a deletion.",
}

// knownCode returns code if a sender can be told what it means, and otherwise not_accepting.
func knownCode(code refusal.Code) refusal.Code {
	if whyNot[code] == "" {
		return refusal.NotAccepting
	}
	return code
}

// remoteRecipient is recipientIn for a delivery state on another server, which may have a code after it.
func remoteRecipient(stored, to string, me *caller.Caller) Recipient {
	state, code, _ := strings.Cut(stored, " ")
	r := recipientIn(state, to, me)
	r.State, r.Code, r.Next = state, cmp.Or(refusal.Code(code), r.Code), cmp.Or(whyNot[refusal.Code(code)], whyFailed[refusal.Code(code)], r.Next)
	return r
}
