package web

import (
	"net/http"
	"strings"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

var composerRoutes = []route{
	{pattern: "GET /threads/new", handle: showComposer},
	{pattern: "POST /threads", handle: startThread},
	{pattern: "POST /threads/{id}", handle: replyInThread},
	{pattern: "POST /sent", handle: findSent},
}

func showComposer(v *visit) error {
	var in project.Project
	if typed := v.field("project"); typed != "" {
		name, err := message.ProjectName(v.me, typed)
		if err != nil {
			return err
		}
		// Better to learn that there is no such project now than after writing.
		if in, err = project.Get(v.ctx, v.me, name); err != nil {
			return err
		}
	}
	return v.page("New message", "threads", page.NewThread(strings.Join(v.recipients(), ", "), in))
}

func startThread(v *visit) error {
	draft := message.Draft{To: v.recipients(), Project: v.field("project"), Subject: v.field("subject")}
	if (len(draft.To) == 0) == (draft.Project == "") {
		return refusal.New(refusal.Invalid, "A new conversation goes to some addresses or to one project.").
			Then("Fill in To with an address such as @ben or @ben/reviewer.")
	}
	receipt, err := v.sendDraft(draft)
	if err != nil {
		return err
	}
	return v.goTo("/threads/" + receipt.Thread.String())
}

func replyInThread(v *visit) (err error) {
	var draft message.Draft
	if draft.Thread, err = v.idOf("thread"); err != nil {
		return err
	}
	if draft.ReplyTo, err = v.optionalID("reply_to", "message"); err != nil {
		return err
	}
	_, err = v.sendDraft(draft)
	return v.changed(err)
}

// findSent tells a composer that never heard back where its message went, or nothing if it did not arrive.
func findSent(v *visit) error {
	thread, err := message.SentWith(v.ctx, v.me, v.field("key"))
	if err != nil {
		return err
	} else if thread == uuid.Nil {
		v.w.WriteHeader(http.StatusNoContent)
		return nil
	}
	return v.goTo("/threads/" + thread.String())
}

// sendDraft completes a draft from the composer's fields. Two refusals also tell the page to act.
func (v *visit) sendDraft(draft message.Draft) (receipt message.Receipt, err error) {
	draft.Body, draft.NoReply, draft.Key = v.writing("body"), v.ticked("no_reply"), v.field("key")
	if draft.Uploads, err = v.uploads(); err != nil {
		return receipt, err
	}
	receipt, err = v.Relay.Send(v.ctx, v.me, draft)
	switch {
	case refusal.Is(err, refusal.KeyReused):
		v.w.Header().Set("HX-Trigger", "key-used")
		err = refusal.New(refusal.KeyReused, "Your message was sent after all, as it was before you changed it.").
			Then("Send again to add this version as a new message.")
	case refusal.Is(err, refusal.NotAccepting):
		v.w.Header().Set("HX-Trigger", "not-accepted")
	}
	return receipt, err
}

func (v *visit) uploads() (uploads []message.Upload, err error) {
	for _, typed := range v.r.Form["upload"] {
		id, err := message.ParseID("upload", typed)
		if err != nil {
			return nil, err
		}
		uploads = append(uploads, message.Upload{ID: id})
	}
	return uploads, nil
}
