package web

import (
	"strconv"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/delivery/alert"
	"parley/internal/owner/queue"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

// windowSide is how much of a thread a page holds on each side of where its reader is.
var windowSide = message.Size{Messages: 40, Bytes: 200_000}

var threadRoutes = []route{
	{pattern: "GET /threads/{id}", handle: showThread},
	{pattern: "POST /threads/{id}/move", handle: moveThread},
	{pattern: "POST /threads/{id}/read", handle: seeThread},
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
	around := message.Latest
	if v.field("at") != "latest" {
		if around, err = v.optionalID("at", "message"); err != nil {
			return err
		}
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
	if talk.Pinned, err = message.PinnedAmong(v.ctx, v.me, talk.Messages); err != nil {
		return err
	}
	if talk.Muted, err = alert.IsMuted(v.ctx, v.me, id); err != nil {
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
	shown, err := v.shownMessages()
	if err != nil {
		return err
	}
	return v.changed(message.See(v.ctx, v.me, shown...))
}

// shownMessages is the path's message, and those that the page showed with it.
func (v *visit) shownMessages() (ids []uuid.UUID, err error) {
	for _, typed := range append([]string{v.r.PathValue("id")}, v.r.Form["with"]...) {
		id, err := message.ParseID("message", typed)
		if err != nil {
			return nil, err
		}
		ids = append(ids, id)
	}
	return ids, nil
}

func seeThread(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	end, err := strconv.ParseInt(v.field("end"), 10, 64)
	if err != nil {
		return refusal.NoSuch("message")
	}
	return v.changed(message.SeeThread(v.ctx, v.me, id, end))
}

func moveThread(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	return v.changed(message.Shelve(v.ctx, v.me, id, v.field("folder")))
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
