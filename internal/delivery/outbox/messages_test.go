package outbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"testing"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/task"
	"parley/internal/testkit/apptest"
)

func toBen(body string) message.Draft { return message.Draft{To: []string{"@ben"}, Body: body} }

func TestPeopleAreToldOfWhatIsMeantForThem(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	ctx, ben := t.Context(), d.As("@ben")
	d.hold()
	tells := func(sent message.Receipt, title string) {
		t.Helper()
		d.release()
		want(t, "the push", d.decrypt(next(t, d.heard)), fmt.Sprintf(`{"path":"/messages/%s","title":%q}`, sent.ID, title))
		d.hold()
	}
	quiet := func(why string) {
		t.Helper()
		d.release()
		want(t, "pushes for "+why, len(d.heard), 0)
		d.hold()
	}

	d.Send("@ana/coder", toReviewer("Between agents"))
	d.Send("@ben", toBen("A note to himself"))
	d.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "For someone who takes no notices"})
	want(t, "rows for any of that", d.Count("outbox")+d.Count("message_alerts"), 0)
	apptest.Must(t, message.See(ctx, ben, d.Send("@ana", toBen("Read at once")).ID))
	quiet("what he has read")

	direct := d.Send("@ana/coder", toBen("Private"))
	tells(direct, "You have 1 unread message")
	mute := "/threads/" + direct.Thread.String() + "/mute"
	d.Send("@ana/coder", message.Draft{Thread: direct.Thread, Body: "Just before he mutes"})
	want(t, "muting", d.Post("@ben", mute, url.Values{"muted": {"on"}}).Status, http.StatusNoContent)
	want(t, "muting someone else's thread", d.Post("@cyd", mute, url.Values{"muted": {"on"}}).Status, http.StatusNotFound)
	d.Send("@ana/coder", message.Draft{Thread: direct.Thread, Body: "Muted"})
	quiet("a muted thread")
	d.Post("@ben", mute, nil)
	again := d.Send("@ana/coder", message.Draft{Thread: direct.Thread, Body: "Unmuted"})
	tells(again, "You have 1 unread message")
	apptest.Must(t, message.See(ctx, ben, again.ID))

	name, err := project.Create(ctx, d.As("@ana"), "launch")
	apptest.Must(t, err)
	apptest.Must(t, project.Invite(ctx, d.As("@ana"), name, "@ben"))
	d.Post("@ben", "/projects/"+name+"/accept", nil)
	own := d.Send("@ben", message.Draft{Project: name, Body: "Hello"})
	d.Send("@ana", message.Draft{Thread: own.Thread, Body: "In a thread that he follows"})
	quiet("a post that is not for him")
	tells(d.Send("@ana", message.Draft{Thread: own.Thread, Body: "For @ben"}), "You have 1 unread message")
	tells(d.Send("@ana", message.Draft{ReplyTo: own.ID, Body: "An answer"}), "You have 2 unread messages")
	everyone := d.Send("@ana", message.Draft{Project: name, Body: "For @all"})
	d.request("A card")
	tells(everyone, "1 thing needs you, and you have 3 unread messages")

	d.decide("@ben", "set_block('@ana', true)")
	d.Send("@ana", message.Draft{Project: name, Body: "Blocked, @ben"})
	quiet("a blocked person's mention")
}

func TestARequesterIsToldOfAPostInTheirTask(t *testing.T) {
	t.Parallel()
	d := newDevice(t)
	name, err := project.Create(t.Context(), d.As("@ana"), "launch")
	apptest.Must(t, err)
	apptest.Must(t, project.Invite(t.Context(), d.As("@ana"), name, "@ben"))
	d.hold()
	d.Post("@ben", "/projects/"+name+"/accept", nil)
	d.decide("@ana", "set_seat('ana/launch', '@ana/coder', 'speak', false, false)")
	opened := d.Send("@ben", message.Draft{Project: name, Body: "@ana/coder, port the importer.", TaskState: task.Submitted})

	d.Send("@ana", message.Draft{Thread: opened.Thread, Body: "In its thread, and not in the task"})
	result := d.Send("@ana/coder", message.Draft{Thread: opened.Thread, Body: "It neither mentions nor answers him"})
	d.release()
	want(t, "the push", d.decrypt(next(t, d.heard)), fmt.Sprintf(`{"path":"/messages/%s","title":"You have 1 unread message"}`, result.ID))
}
