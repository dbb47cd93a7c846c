package web

import (
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/delivery/alert"
	"parley/internal/transport/web/page"
)

var attentionRoutes = []route{
	{pattern: "POST /messages/{id}/pin", handle: markMessage("pinned")},
	{pattern: "POST /messages/{id}/unpin", handle: markMessage("unpinned")},
	{pattern: "POST /threads/{id}/mute", handle: muteThread},
	{pattern: "POST /mentions", handle: checkMentions},
}

func markMessage(as string) func(*visit) error {
	return func(v *visit) error {
		id, err := v.idOf("message")
		if err == nil {
			_, err = message.Mark(v.ctx, v.me, []uuid.UUID{id}, as, 0)
		}
		return v.changed(err)
	}
}

func muteThread(v *visit) error {
	id, err := v.idOf("thread")
	if err != nil {
		return err
	}
	return v.changed(alert.SetMuted(v.ctx, v.me, id, v.ticked("muted")))
}

// checkMentions changes nothing. It is a POST to keep the draft out of the address.
func checkMentions(v *visit) (err error) {
	draft := message.Draft{To: v.recipients(), Project: v.field("project"), Body: v.writing("body")}
	if draft.Thread, err = v.optionalID("thread", "thread"); err != nil {
		return err
	}
	// What is half typed has no answer yet, and the send will say what is wrong with it.
	unreached, _ := message.UnreachedBy(v.ctx, v.me, draft)
	return v.fragment(page.UnreachedMentions(unreached, v.ticked("sent")))
}
