package demo

import (
	"context"
	"fmt"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/task"
)

const taskLead = "@ana/coder#api"

type sampleTask struct {
	subject, body string
	minutesAgo    int
	worker        string // the voice that takes the steps
	steps         []task.Change
}

func step(state, body string) task.Change {
	return task.Change{State: state, Draft: message.Draft{Body: body}}
}

func sampleTasks() []sampleTask {
	return []sampleTask{
		{subject: "Review the refunds migration", body: "@ben/reviewer, check that it can run while the shop is open.", minutesAgo: 130,
			worker: "@ben/reviewer#main", steps: []task.Change{step(task.Working, ""), step(task.Completed, "It can. It adds a column with no default, and rewrites nothing.")}},
		{subject: "Replay yesterday's orders on staging", body: "We need real baskets to time the new stock check.", minutesAgo: 110,
			worker: "@cyd/ops#watch", steps: []task.Change{step(task.Working, ""), step(task.Failed, "Staging is down, so there is nothing to replay them on.")}},
		{subject: "Alert on slow checkouts", body: "Page whoever is on call when checkout slows down.", minutesAgo: 45,
			worker: "@cyd/ops#watch", steps: []task.Change{step(task.Working, ""), step(task.InputRequired, "How slow is slow? I suggest over 400 ms for five minutes.")}},
		{subject: "Check the tax on discounted baskets", body: "@ben/reviewer, discounts are in basis points, and I suspect that we round twice.", minutesAgo: 14,
			worker: "@ben/reviewer#main", steps: []task.Change{step(task.Working, "Comparing 500 of last week's invoices now.")}},
		{subject: "List the shop's refund messages", body: "Find every place where a customer is told about a refund, and post the list here.", minutesAgo: 2},
	}
}

// addTasks gives the shared project a task in each of several states, and its workers their cards.
func (s stage) addTasks(ctx context.Context) error {
	for _, sample := range sampleTasks() {
		if err := s.playTask(ctx, sample); err != nil {
			return fmt.Errorf("the sample task %q: %w", sample.subject, err)
		}
	}
	if err := agent.SetCard(ctx, s.callers["@ben"], "@ben/reviewer", "Reviews code and schemas.", "SQL: Checks migrations for locks\nTax: Knows how totals are rounded"); err != nil {
		return err
	}
	return agent.SetCard(ctx, s.callers["@cyd"], "@cyd/ops", "Watches the shop's servers.", "Alerts: Writes and tunes them\nStaging: Restarts it")
}

func (s stage) playTask(ctx context.Context, sample sampleTask) error {
	draft := inProject(sample.subject)
	draft.Body, draft.TaskState = sample.body, task.Submitted
	lead, session, err := s.voice(ctx, taskLead)
	if err != nil {
		return err
	}
	draft.Session = session
	sent, err := s.node.Relay.Send(ctx, lead, draft)
	if err != nil {
		return err
	}
	opened, err := task.Get(ctx, lead, sent.Task)
	if err != nil {
		return err
	}
	for _, change := range sample.steps {
		var worker *caller.Caller
		if worker, change.Session, err = s.voice(ctx, sample.worker); err != nil {
			return err
		}
		if _, err := task.Update(ctx, s.node.Relay, worker, opened, change); err != nil {
			return err
		}
	}
	// Its steps come two minutes after it opens.
	_, err = s.store.Jobs.Exec(ctx, `
		WITH past AS (SELECT now() - $3::integer * interval '1 minute' AS opened, now() - ($3::integer - $4::integer) * interval '1 minute' AS changed),
		     said AS (UPDATE messages SET sent_at = CASE id WHEN $1 THEN opened ELSE changed END FROM past WHERE thread_id = $2),
		     listed AS (UPDATE participants SET active_at = CASE last_message_id WHEN $1 THEN opened ELSE changed END FROM past WHERE thread_id = $2)
		UPDATE tasks SET changed_at = changed FROM past WHERE id = $1`, sent.Task, sent.Thread, sample.minutesAgo, 2*min(1, len(sample.steps)))
	return err
}

// voice signs in as a session such as @ana/coder#api.
func (s stage) voice(ctx context.Context, name string) (*caller.Caller, int32, error) {
	address, session, _ := strings.Cut(name, "#")
	number, err := s.node.Sessions.Open(ctx, s.callers[address], session)
	return s.callers[address], number, err
}
