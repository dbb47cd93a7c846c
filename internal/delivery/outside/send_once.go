package outside

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
)

const (
	searchedPages = 10
	clockSkew     = 10 * time.Minute
)

// sendOnce always gives a message the same id. A2A does not oblige a service to notice that, and lets no client name
// a task. So a message goes again only if the service turned it away, or its tasks show that it does not have it.
func (c *conversation) sendOnce(ctx context.Context, remote *a2aclient.Client, x *exchange, wire *sdk.Message) (sdk.SendMessageResult, error) {
	if x.TriedAt.IsZero() {
		x.TriedAt = time.Now()
	} else if found, isAbsent, err := c.findSent(ctx, remote, x); err != nil {
		return nil, err
	} else if found != nil {
		return found, nil
	} else if !isAbsent && x.Doubt != "" {
		return nil, &problem{text: x.Doubt, isLasting: true}
	}
	x.Doubt = "Parley stopped during the call."
	if err := c.save(ctx); err != nil {
		return nil, err
	}
	if wire.TaskID = x.Remote; x.Remote == "" { // a task implies its context
		wire.ContextID = c.Context
	}
	request := &sdk.SendMessageRequest{Message: wire, Config: &sdk.SendMessageConfig{ReturnImmediately: true, HistoryLength: new(1)}}
	result, err := remote.SendMessage(ctx, request)
	if wire.ContextID != "" && (errors.Is(err, sdk.ErrInvalidParams) || errors.Is(err, sdk.ErrTaskNotFound)) {
		wire.ContextID, c.Context = "", "" // the service may have forgotten it
		result, err = remote.SendMessage(ctx, request)
	}
	started, isTask := result.(*sdk.Task)
	if err == nil && (result == nil || isTask && (started == nil || started.ID == "")) {
		err = errors.New("no result")
	}
	if err != nil {
		p := c.service.explain(err)
		if x.Doubt = ""; c.service.mayHaveTaken(err) {
			x.Doubt = p.text
		}
		return nil, p
	}
	if !isTask && !c.answersDirectly { // no answer is worth losing over this
		_, _ = c.notice.DB.Exec(ctx, `UPDATE outside_agents SET answers_directly = true WHERE agent_id = $1`, c.me.Party)
	}
	return result, nil
}

// mayHaveTaken is false if the latest call, which ended in err, never left or was answered with an error of the service's own.
func (s *service) mayHaveTaken(err error) bool {
	_, isAnswer := errors.AsType[*sdk.Error](err)
	return s.wasConnected.Load() &&
		(s.status < http.StatusMultipleChoices && !isAnswer || s.status == http.StatusBadGateway || s.status == http.StatusGatewayTimeout)
}

// findSent returns the service's task that has an exchange's message. With none, isAbsent says whether that shows that it never had it.
func (c *conversation) findSent(ctx context.Context, remote *a2aclient.Client, x *exchange) (found *sdk.Task, isAbsent bool, err error) {
	id := x.Remote
	if id == "" {
		if id, isAbsent, err = c.searchTasks(ctx, remote, x); id == "" {
			return nil, isAbsent && !c.answersDirectly, err
		}
	}
	found, err = remote.GetTask(ctx, &sdk.GetTaskRequest{ID: id, HistoryLength: new(100)})
	switch {
	case err != nil && (x.Remote == "" || c.service.explain(err).isOutage):
		return nil, false, c.explain(err)
	case err != nil || found == nil:
		return nil, false, nil
	case x.Remote == "" || x.isIn(found):
		return found, false, nil
	case showsMessages(found):
		return nil, !c.answersDirectly, nil
	case x.IsAsking && hashOf(found.Status) != x.Question: // it has had its answer
		return found, false, nil
	}
	return nil, x.IsAsking, nil
}

// searchTasks looks through the service's recent tasks. isComplete is set if it saw them all, with their messages.
func (c *conversation) searchTasks(ctx context.Context, remote *a2aclient.Client, x *exchange) (id sdk.TaskID, isComplete bool, err error) {
	request := &sdk.ListTasksRequest{ContextID: c.Context, PageSize: 20, HistoryLength: new(100), StatusTimestampAfter: new(x.TriedAt.Add(-clockSkew).UTC())}
	isComplete = true
	for range searchedPages {
		c.service.status = -1 // in 0.3 the SDK refuses this itself, which is no outage
		page, err := remote.ListTasks(ctx, request)
		if err != nil && c.service.explain(err).isOutage {
			return "", false, c.explain(err)
		} else if err != nil || page == nil {
			break
		} else if at := slices.IndexFunc(page.Tasks, x.isIn); at >= 0 {
			return page.Tasks[at].ID, false, nil
		}
		isComplete = isComplete && !slices.ContainsFunc(page.Tasks, func(t *sdk.Task) bool { return !showsMessages(t) })
		if request.PageToken = page.NextPageToken; page.NextPageToken == "" {
			return "", isComplete, nil
		}
	}
	return "", false, nil
}

func (x *exchange) isIn(t *sdk.Task) bool {
	return t != nil && slices.ContainsFunc(t.History, func(m *sdk.Message) bool { return m != nil && m.ID == x.Message.String() })
}

// showsMessages reports whether a task's history has what the service was sent, which A2A leaves up to it.
func showsMessages(t *sdk.Task) bool {
	return t != nil && slices.ContainsFunc(t.History, func(m *sdk.Message) bool { return m != nil && m.Role == sdk.MessageRoleUser })
}
