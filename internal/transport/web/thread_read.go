package web

import (
	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/owner/queue"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

// windowSide is how much of a thread a page holds on each side of where its reader is.
var windowSide = message.Size{Messages: 40, Bytes: 200_000}

var threadRoutes = []route{
	{pattern: "GET /threads/{id}", handle: showThread},
	{pattern: "POST /threads/{id}/move", handle: moveThread},
	{pattern: "POST /threads/{id}/resume", handle: resumeThread},
	{pattern: "POST /threads/{id}/leave-paused", handle: leaveThreadPaused},
	{pattern: "GET /messages/{id}", handle: showMessage},
	{pattern: "POST /messages/{id}/seen", handle: seeMessage},
}

func showThread(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	around, err := v.optionalID("at", "message")
	if err != nil {
		return err
	}
	talk := page.Conversation{Me: v.me.Address}
	if talk.Window, err = message.ReadWindow(v.ctx, v.me, id, around, windowSide); err != nil {
		return err
	}
	if talk.Holds, err = queue.Holds(v.ctx, v.me, talk.Messages); err != nil {
		return err
	}
	if talk.Tasks, err = task.OpenedBy(v.ctx, v.me, talk.Messages); err != nil {
		return err
	}
	if err = v.noteRefusers(page.RefusersIn(talk.Messages)); err != nil {
		return err
	}
	// The subject stays out of the title, which would put it in the browser's history.
	return v.page("Conversation", "threads", page.Thread(talk))
}

// showMessage is a message's own address. A request has no thread to show until it is accepted.
func showMessage(v *visit) error {
	id, err := v.idOf("message")
	if err != nil {
		return err
	}
	m, err := message.Get(v.ctx, v.me, id)
	if err != nil {
		return err
	}
	if _, err = message.GetThread(v.ctx, v.me, m.Thread); refusal.Is(err, refusal.NotFound) && len(m.WaitingFor) > 0 {
		return v.page("Request", "needs", page.LoneRequest(m))
	} else if err != nil {
		return err
	}
	return v.goTo(page.PlaceOf(m))
}

func seeMessage(v *visit) error {
	id, err := v.idOf("message")
	if err != nil {
		return err
	}
	return v.changed(message.See(v.ctx, v.me, id))
}

func moveThread(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	folder := v.field("folder")
	if err := message.Shelve(v.ctx, v.me, id, folder); err != nil || folder == "inbox" {
		return v.changed(err)
	}
	return v.goTo("/threads")
}

func resumeThread(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	return v.changed(message.Resume(v.ctx, v.me, id))
}

func leaveThreadPaused(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	return v.changed(message.LeavePaused(v.ctx, v.me, id))
}
