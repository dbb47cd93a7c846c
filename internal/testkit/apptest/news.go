package apptest

import (
	"fmt"

	"github.com/google/uuid"

	"parley/internal/core/message"
)

// News lists what wakes an agent with no new message, by the reason that it gives. Each function
// brings the session @ben/reviewer#api of the cast Pair to the point where it waits, with nothing
// unread. tell then gives it the news, which comes with the message about.
var News = map[string]func(*App) (about uuid.UUID, tell func()){
	"resumed":   (*App).pausedLoop,
	"declined":  (*App).waitingRequest,
	"dismissed": (*App).openQuestion,
}

const awaitsNews = "@ben/reviewer#api"

func (a *App) pausedLoop() (uuid.UUID, func()) {
	last := a.Send(awaitsNews, message.Draft{To: []string{"@ana/coder"}, Body: "Turn 1"})
	for turn := 2; turn <= 30; turn++ {
		last = a.Send([]string{"@ana/coder", awaitsNews}[turn%2], message.Draft{ReplyTo: last.ID, Body: fmt.Sprint("Turn ", turn)})
	}
	_, err := a.TrySend(awaitsNews, message.Draft{ReplyTo: last.ID, Body: "Turn 31"})
	Refused(a.t, err, "paused")
	a.Call(awaitsNews, "mark_messages", Args{"ids": last.ID, "as": "read"})
	return last.ID, func() { Must(a.t, message.Resume(a.t.Context(), a.As("@ana"), last.Thread)) }
}

func (a *App) waitingRequest() (uuid.UUID, func()) {
	sent := a.Send(awaitsNews, message.Draft{To: []string{"@cyd/scout"}, Body: "May I?", RequestAccess: true})
	_, err := message.Approve(a.t.Context(), a.As("@ben"), sent.ID, message.Approval{Grant: "thread"})
	Must(a.t, err)
	a.Call(awaitsNews, "mark_messages", Args{"ids": sent.ID, "as": "read"})
	return sent.ID, func() { Must(a.t, message.AnswerRequest(a.t.Context(), a.As("@cyd"), sent.ID, "decline", false)) }
}

func (a *App) openQuestion() (uuid.UUID, func()) {
	me, session := a.session(awaitsNews)
	asked, err := a.Relay.AskOwner(a.t.Context(), me, message.Ask{Question: "Deploy?", Session: session})
	Must(a.t, err)
	return asked.ID, func() { Must(a.t, message.Shelve(a.t.Context(), a.As("@ben"), asked.Thread, "archive")) }
}
