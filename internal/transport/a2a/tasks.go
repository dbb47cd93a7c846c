package a2a

import (
	"cmp"
	"context"
	"slices"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/refusal"
)

const (
	defaultPageSize = 50
	maxPageSize     = 100
)

// handler is the SDK's RequestHandler on Parley's own store.
type handler struct{ *Transport }

// task finds one of the caller's tasks with the agent whose endpoint this is.
func (e *exchange) task(ctx context.Context, typed sdk.TaskID) (task.Task, error) {
	id, err := message.ParseID("task", string(typed))
	if err != nil {
		return task.Task{}, err
	}
	t, err := task.Get(ctx, e.me, id)
	if err == nil && t.Worker != e.agent {
		return task.Task{}, refusal.NoSuch("task")
	}
	return t, err
}

func (handler) GetTask(ctx context.Context, request *sdk.GetTaskRequest) (*sdk.Task, error) {
	return answer(ctx, func(e *exchange) (*sdk.Task, error) {
		v, err := e.viewOf(request.HistoryLength, maxMessages)
		if err != nil {
			return nil, err
		}
		t, err := e.task(ctx, request.ID)
		if err != nil {
			return nil, err
		}
		shown, err := v.task(ctx, t.ID)
		return shown.wire, err
	})
}

func (handler) CancelTask(ctx context.Context, request *sdk.CancelTaskRequest) (*sdk.Task, error) {
	return answer(ctx, func(e *exchange) (*sdk.Task, error) {
		t, err := e.task(ctx, request.ID)
		if err != nil {
			return nil, err
		}
		if err = task.Cancel(ctx, e.me, t.ID); refusal.Is(err, refusal.TaskEnded) || refusal.Is(err, refusal.Invalid) {
			return nil, as(sdk.ErrTaskNotCancelable, refusal.From(ctx, err))
		} else if err != nil {
			return nil, err
		}
		shown, err := e.view(maxMessages).task(ctx, t.ID)
		return shown.wire, err
	})
}

func (handler) ListTasks(ctx context.Context, request *sdk.ListTasksRequest) (*sdk.ListTasksResponse, error) {
	return answer(ctx, func(e *exchange) (*sdk.ListTasksResponse, error) {
		v, err := e.viewOf(request.HistoryLength, 0)
		if err != nil {
			return nil, err
		}
		v.omitsArtifacts = !request.IncludeArtifacts
		q := task.Query{Worker: e.agent, State: stateFrom(request.Status), After: request.PageToken, Limit: cmp.Or(request.PageSize, defaultPageSize)}
		if q.Limit < 1 || q.Limit > maxPageSize {
			return nil, refusal.New(refusal.Invalid, "pageSize must be from 1 to %d.", maxPageSize)
		}
		if q.State == "" && e.namesStatus() {
			return nil, refusal.New(refusal.Invalid, "That status is not a task state.").Then("Use one such as TASK_STATE_WORKING, or leave it out.")
		}
		if request.ContextID != "" {
			if q.Thread, err = message.ParseID("thread", request.ContextID); err != nil {
				q.Thread = uuid.Max // matches nothing, like any other unknown context
			}
		}
		if request.StatusTimestampAfter != nil {
			q.ChangedSince = *request.StatusTimestampAfter
		}
		page, err := task.List(ctx, e.me, q)
		if err != nil {
			return nil, err
		}
		response := &sdk.ListTasksResponse{Tasks: []*sdk.Task{}, TotalSize: page.Total, PageSize: q.Limit, NextPageToken: page.Cursor}
		for _, t := range page.Tasks {
			shown, err := v.task(ctx, t.ID)
			if err != nil {
				return nil, err
			}
			response.Tasks = append(response.Tasks, shown.wire)
		}
		return response, nil
	})
}

// namesStatus looks at a list request as it was sent, because the SDK reads an unknown status as none.
func (e *exchange) namesStatus() bool {
	inBody, _ := peek(e.body).Params.Status.(string)
	sent := cmp.Or(e.request.URL.Query().Get("status"), inBody)
	// The JavaScript client sends UNRECOGNIZED when its caller leaves the status out.
	return e.version == sdk.Version && !slices.Contains([]string{"", statePrefix + "UNSPECIFIED", "UNRECOGNIZED"}, sent)
}

const statePrefix = "TASK_STATE_"

func stateOf(state string) sdk.TaskState {
	return sdk.TaskState(statePrefix + strings.ToUpper(strings.ReplaceAll(state, "-", "_")))
}

// stateFrom is empty for an unspecified state.
func stateFrom(state sdk.TaskState) string {
	name := strings.TrimPrefix(string(state), statePrefix)
	return strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(name, "_", "-")), "unspecified")
}
