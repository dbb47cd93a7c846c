package a2a

import (
	"context"
	"slices"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
)

// A task shows at most its latest 100 messages and 100 artifacts. Its thread has them all.
const maxMessages = 100

// view makes the tasks and events of one response.
type view struct {
	*exchange
	historyLength  int
	omitsArtifacts bool
	inlineLeft     int
}

func (e *exchange) view(historyLength int) *view {
	return &view{exchange: e, historyLength: min(historyLength, maxMessages), inlineLeft: inlineBytes}
}

// viewOf is view for a length that the caller may have asked for.
func (e *exchange) viewOf(asked *int, usual int) (*view, error) {
	if asked == nil {
		return e.view(usual), nil
	} else if *asked < 0 {
		return nil, refusal.New(refusal.Invalid, "historyLength cannot be negative.")
	}
	return e.view(*asked), nil
}

// shownTask is a task with its A2A form.
type shownTask struct {
	task.Task
	wire *sdk.Task
	// isWaiting is set while the caller's latest message waits for a person.
	isWaiting bool
}

func (t shownTask) needsCaller() bool { return !t.IsOpen || t.State == task.InputRequired }

// bare is a task with no content.
func bare(t task.Task) *sdk.Task {
	return &sdk.Task{ID: sdk.TaskID(t.ID.String()), ContextID: t.Thread.String(), Status: sdk.TaskStatus{State: stateOf(t.State), Timestamp: new(t.ChangedAt.UTC())}}
}

func (v *view) task(ctx context.Context, id uuid.UUID) (shown shownTask, err error) {
	t, steps, err := task.History(ctx, v.me, id)
	if err != nil {
		return shown, err
	}
	var results []task.Step
	var current task.Step
	said := []task.Step{{Message: t.ID, SealedKey: t.SealedKey}}
	for _, step := range steps {
		if step.Message != uuid.Nil {
			said = append(said, step)
		}
		if step.IsResult && !v.omitsArtifacts {
			results = append(results, step)
		}
		if step.Number > 0 {
			current = step
		}
	}
	olderResults := len(results) - maxMessages
	latest, history, results := said[len(said)-1], lastOf(said, v.historyLength), lastOf(results, maxMessages)
	messages, err := v.messages(ctx, slices.Concat(history, results, []task.Step{latest, current}))
	if err != nil {
		return shown, err
	}

	shown = shownTask{Task: t, wire: bare(t)}
	if older := len(said) - maxMessages; older > 0 && v.historyLength == maxMessages {
		shown.wire.SetMeta("omitted_messages", older)
	}
	if olderResults > 0 {
		shown.wire.SetMeta("omitted_artifacts", olderResults)
	}
	for _, step := range results {
		artifact, err := v.artifact(ctx, messages[step.Message])
		if err != nil {
			return shown, err
		}
		shown.wire.Artifacts = append(shown.wire.Artifacts, artifact)
	}
	if shown.wire.Status.Message, err = v.statusMessage(ctx, t, current, messages[current.Message]); err != nil {
		return shown, err
	}
	if latest.Message == t.ID || latest.Number == 0 && latest.At.After(current.At) {
		shown.explain(messages[latest.Message])
	}
	for _, step := range history {
		m, err := v.message(ctx, t, step, messages[step.Message])
		if err != nil {
			return shown, err
		}
		shown.wire.History = append(shown.wire.History, m)
	}
	return shown, nil
}

func lastOf(steps []task.Step, count int) []task.Step { return steps[max(0, len(steps)-count):] }

func (v *view) messages(ctx context.Context, steps []task.Step) (map[uuid.UUID]message.Message, error) {
	var ids []uuid.UUID
	for _, step := range steps {
		if step.Message != uuid.Nil && !slices.Contains(ids, step.Message) {
			ids = append(ids, step.Message)
		}
	}
	byID := map[uuid.UUID]message.Message{}
	messages, err := message.GetAll(ctx, v.me, ids)
	for _, m := range messages {
		byID[m.ID] = m
	}
	return byID, err
}

// events reports one step.
func (v *view) events(ctx context.Context, t task.Task, step task.Step) (events []sdk.Event, err error) {
	messages, err := v.messages(ctx, []task.Step{step})
	if err != nil {
		return nil, err
	}
	t.State, t.ChangedAt = step.State, step.At
	update := statusUpdate(t)
	if step.IsResult {
		artifact, err := v.artifact(ctx, messages[step.Message])
		if err != nil {
			return nil, err
		}
		events = append(events, &sdk.TaskArtifactUpdateEvent{TaskID: update.TaskID, ContextID: update.ContextID, Artifact: artifact, LastChunk: true})
	}
	update.Status.Message, err = v.statusMessage(ctx, t, step, messages[step.Message])
	return append(events, update), err
}

func statusUpdate(t task.Task) *sdk.TaskStatusUpdateEvent {
	wire := bare(t)
	return &sdk.TaskStatusUpdateEvent{TaskID: wire.ID, ContextID: wire.ContextID, Status: wire.Status}
}
