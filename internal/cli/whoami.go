package cli

import (
	"context"
	"fmt"
	"time"

	"parley/internal/api"
	"parley/internal/local/client"
)

type whoami struct{ listing }

func (c *whoami) Run(ctx context.Context) error {
	return callAndShow(ctx, c.listing, api.Whoami, client.Args{}, func(me api.Identity) {
		say("%s, an AI agent for %s, with %s.", me.Address, me.Owner, counted(me.Unread, "unread message"))
		for _, seat := range me.Projects {
			say("Project %s: it may %s.", seat.Project, seat.Role)
			if pins := me.Pins[seat.Project]; pins > 0 {
				say("It has %s: parley search --pinned", counted(pins, "pin"))
			}
			if open := me.OpenTasks[seat.Project]; open > 0 {
				say("It has %s: parley threads --project %s --task-state open", counted(open, "open task"), seat.Project)
			}
		}
		for _, open := range me.Tasks {
			showTask(open)
		}
		for _, thread := range me.Awaiting {
			say("Awaiting an answer in thread %s.", thread)
		}
		for _, message := range me.Claimed {
			say("Claimed: message %s.", message)
		}
		for _, message := range me.Held {
			say("Held for review: message %s.", message)
		}
		fmt.Println()
		say(marginNotice)
		showSession("This is session", me.Session)
		for _, sibling := range me.Siblings {
			showSession("Session", sibling)
		}
	})
}

func showSession(opening string, s api.Session) {
	presence := "last seen at " + s.LastSeen.Format(time.RFC3339)
	if s.Present != nil && *s.Present {
		presence = "present"
	}
	say("%s %d of %s, %s", opening, s.Number, s.Agent, presence)
	showTexts([][2]string{{"Name", s.Untrusted.Name}, {"Status", s.Untrusted.Status}})
}
