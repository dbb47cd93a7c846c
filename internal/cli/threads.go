package cli

import (
	"context"
	"fmt"
	"strings"
	"time"

	"parley/internal/api"
	"parley/internal/local/client"
)

type threads struct {
	Project   string `help:"This project's threads, instead of the agent's own." placeholder:"OWNER/NAME"`
	TaskState string `help:"List the tasks in this state, or with open, all that have not ended." placeholder:"STATE"`
	After     string `help:"Continue after an earlier page." placeholder:"CURSOR"`
	Limit     int    `help:"At most this many threads (20; up to 100)." placeholder:"N"`
	listing
}

func (c *threads) Run(ctx context.Context) error {
	args := given(client.Args{"project": c.Project, "task_state": c.TaskState, "after": c.After, "limit": c.Limit})
	// A list of tasks has each one's opening message in place of its thread's latest.
	none, byline := "No threads.", "Last from %s (%s) at %s"
	if strings.TrimSpace(c.TaskState) != "" {
		none, byline = "No task is in that state.", "Opened by %s (%s), last changed at %s"
	}
	return callAndShow(ctx, c.listing, api.ListThreads, args, func(list api.ThreadList) {
		if len(list.Threads) == 0 {
			say("%s", none)
			return
		}
		say(marginNotice)
		for _, thread := range list.Threads {
			fmt.Println()
			showThread(thread, byline)
		}
		showMore(list.More, "--after "+list.Cursor)
	})
}

func showThread(t api.Thread, byline string) {
	say("Thread %s, with %s", t.ID, counted(t.Unread, "unread message"))
	if t.Paused {
		say("It is paused until a person resumes it.")
	}
	showFacts([][2]string{
		{"Project", t.Project}, {"With", strings.Join(t.Participants, ", ")},
		{"Task", taskLine(t.Task, t.TaskState, t.Worker)}, {"Flagged", strings.Join(t.SafetyFlags, ", ")},
	})
	showStall(t.Stalled)
	say(byline, t.Label.Author, strings.Join(labelWords(t.Label, false), ", "), t.ActiveAt.UTC().Format(time.RFC3339))
	showTexts([][2]string{{"Subject", t.Untrusted.Subject}, {"It begins", t.Untrusted.Preview},
		{"Said by another server to be with", strings.Join(t.Untrusted.Participants, ", ")}})
}
