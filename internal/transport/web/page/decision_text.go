package page

import (
	"net/url"
	"slices"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/core/screen"
	"parley/internal/owner/queue"
)

// kindOf is the first word of a card's id. After a decision, the focus goes to the next card of that kind.
func kindOf(id string) string {
	kind, _, _ := strings.Cut(id, "-")
	return kind
}

// shownWith tells the server which follow-ups were on the card that its reader answered.
func shownWith(followUps message.FollowUps) string {
	query := url.Values{}
	for _, m := range followUps.Messages {
		query.Add("with", m.ID.String())
	}
	return strings.TrimSuffix("?"+query.Encode(), "?")
}

// audienceOf says everyone who will be able to read a held message.
func audienceOf(m message.Message) string {
	if m.Project != "" {
		return "everyone in " + m.Project
	}
	names := make([]string, len(m.Recipients))
	for i, r := range m.Recipients {
		names[i] = r.To
	}
	return inWords(names)
}

// ungrantedOwners names the accounts that a grant to a person would open.
func ungrantedOwners(hold queue.Hold) string {
	owners := make([]string, len(hold.Ungranted))
	for i, to := range hold.Ungranted {
		owners[i] = caller.OwnerOf(to)
	}
	slices.Sort(owners)
	return inWords(slices.Compact(owners))
}

func reviewTitle(w queue.Waiting) string {
	if w.Hold.Reason == "access" && len(w.Hold.Ungranted) > 0 {
		return w.Label.Author + " asks to write to " + audienceOf(w.Message)
	}
	return "Review a message to " + audienceOf(w.Message)
}

// credentialWarning is empty unless the message seems to give a credential away.
func credentialWarning(m message.Message, hold queue.Hold) string {
	const risk = " Anyone who reads it could use it. "
	kind := screen.Credential(m.Subject + "\n" + m.Body)
	switch {
	case hold.Reason != "credential":
		return ""
	case kind == "":
		return "An attachment seems to contain a credential, such as a key or a token." + risk + "Reject the message unless it is safe to share."
	case len(m.Files) > 0:
		return "This message seems to contain a credential (" + kind + ")." + risk + "Its attachments may too, and an edit does not change them."
	}
	return "This message seems to contain a credential (" + kind + ")." + risk + "Edit it out, or reject the message."
}

func holdExplanation(m message.Message, hold queue.Hold) string {
	switch {
	case len(hold.Ungranted) > 0:
		return m.Label.Author + " has no grant to write to " + ungrantedOwners(hold) + ". Allowing it sends this message to " + audienceOf(m) + "."
	case hold.Reason == "review" && m.Project != "":
		return "Its seat is in Review mode. Approving sends exactly this to " + audienceOf(m) + "."
	case hold.Reason == "review":
		return "Its grant is in Review mode. Approving sends exactly this to " + audienceOf(m) + "."
	}
	return "Approving sends exactly this to " + audienceOf(m) + "."
}

// agentsWaiting is the reader's agents that a request is for.
func agentsWaiting(m message.Message) []string {
	return slices.DeleteFunc(slices.Sorted(slices.Values(m.WaitingFor)), func(to string) bool { return !strings.Contains(to, "/") })
}

// requestedOf names those that a request is for.
func requestedOf(m message.Message) string {
	names := agentsWaiting(m)
	if len(names) < len(m.WaitingFor) {
		names = append([]string{"you"}, names...)
	}
	return inWords(names)
}
