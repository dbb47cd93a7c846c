package outside_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/task"
	"parley/internal/delivery/outbox"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	coder      = "@ana/coder"
	far        = "@ana/far"
	credential = "the-services-own-token"
)

// service is an A2A agent whose tasks move when a test says so. Like the SDKs' servers, it does not notice a repeated messageId.
type service struct {
	a2asrv.RequestHandler
	*httptest.Server

	mu       sync.Mutex
	tasks    []*sdk.Task
	heard    []*sdk.Message
	endpoint string
	// A2A does not oblige it to keep a history, and 0.3 has no list of tasks.
	keepsNoHistory, listsNothing bool
	// direct, if set, answers with a message and no task.
	direct func(*sdk.Message) *sdk.Part
	// around, if set, stands between the network and the agent.
	around func(http.ResponseWriter, *http.Request, http.Handler)
}

func newService(t *testing.T) *service {
	s := &service{}
	rpc := a2asrv.NewJSONRPCHandler(s)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		around, endpoint := s.around, s.endpoint
		s.mu.Unlock()
		switch {
		case r.Method == http.MethodGet:
			_ = json.NewEncoder(w).Encode(sdk.AgentCard{Description: "Translates.", SupportedInterfaces: []*sdk.AgentInterface{sdk.NewAgentInterface(endpoint, sdk.TransportProtocolJSONRPC)}})
		case r.Header.Get("Authorization") != "Bearer "+credential:
			w.WriteHeader(http.StatusUnauthorized)
		case around != nil:
			around(w, r, rpc)
		default:
			rpc.ServeHTTP(w, r)
		}
	}))
	s.set(func() { s.endpoint = s.URL + "/rpc" })
	t.Cleanup(func() {
		s.CloseClientConnections()
		s.Close()
	})
	return s
}

func (s *service) set(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
}

func (s *service) SendMessage(_ context.Context, request *sdk.SendMessageRequest) (sdk.SendMessageResult, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := request.Message
	s.heard = append(s.heard, m)
	if s.direct != nil {
		answer := sdk.NewMessage(sdk.MessageRoleAgent, s.direct(m))
		answer.ContextID = "context"
		return answer, nil
	}
	if m.TaskID == "" {
		m.TaskID = sdk.TaskID(strconv.Itoa(len(s.tasks)))
		s.tasks = append(s.tasks, &sdk.Task{ID: m.TaskID, ContextID: "context", Status: sdk.TaskStatus{State: sdk.TaskStateWorking}})
	}
	found := s.task(m.TaskID)
	if !s.keepsNoHistory {
		found.History = append(slices.Clone(found.History), m)
	}
	return new(*found), nil
}

func (s *service) task(id sdk.TaskID) *sdk.Task {
	if at := slices.IndexFunc(s.tasks, func(t *sdk.Task) bool { return t.ID == id }); at >= 0 {
		return s.tasks[at]
	}
	return nil
}

func (s *service) GetTask(_ context.Context, request *sdk.GetTaskRequest) (*sdk.Task, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.task(request.ID); found != nil {
		return new(*found), nil
	}
	return nil, sdk.ErrTaskNotFound
}

func (s *service) ListTasks(context.Context, *sdk.ListTasksRequest) (*sdk.ListTasksResponse, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listsNothing {
		return nil, sdk.ErrUnsupportedOperation
	}
	page := &sdk.ListTasksResponse{}
	for _, t := range s.tasks {
		page.Tasks = append(page.Tasks, new(*t))
	}
	return page, nil
}

func (s *service) CancelTask(ctx context.Context, request *sdk.CancelTaskRequest) (*sdk.Task, error) {
	s.set(func() { s.task(request.ID).Status = sdk.TaskStatus{State: sdk.TaskStateCanceled} })
	return s.GetTask(ctx, &sdk.GetTaskRequest{ID: request.ID})
}

// move changes the latest task.
func (s *service) move(state sdk.TaskState, text string, artifact ...*sdk.Part) {
	s.set(func() {
		t := s.tasks[len(s.tasks)-1]
		if t.Status = (sdk.TaskStatus{State: state}); text != "" {
			t.Status.Message = sdk.NewMessage(sdk.MessageRoleAgent, sdk.NewTextPart(text))
		}
		if artifact != nil {
			t.Artifacts = append(slices.Clone(t.Artifacts), &sdk.Artifact{ID: sdk.NewArtifactID(), Parts: artifact})
		}
	})
}

// texts is what it has been sent, in order.
func (s *service) texts() string {
	var texts []string
	s.set(func() {
		for _, m := range s.heard {
			texts = append(texts, m.Parts[0].Text())
		}
	})
	return strings.Join(texts, "|")
}

func (s *service) echo() {
	s.set(func() {
		s.direct = func(m *sdk.Message) *sdk.Part { return sdk.NewTextPart("Echo: " + m.Parts[0].Text()) }
	})
}

type world struct {
	*apptest.App
	*service
	t *testing.T
}

func allowLoopback(s *server.Settings) {
	s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")}
}

// start makes @ana/far, from a cast file.
func start(t *testing.T, options ...apptest.Option) *world {
	t.Parallel()
	s := newService(t)
	cast := strings.Replace(apptest.Pair, `{"handle": "coder"}`, `{"handle": "coder"}, {"handle": "far", "a2a_url": "`+s.URL+`", "a2a_credential": "`+credential+`"}`, 1)
	return &world{apptest.Start(t, cast, append(options, allowLoopback)...), s, t}
}

// until lets time pass for retries and looks.
func (w *world) until(what string, holds func() bool) {
	w.t.Helper()
	apptest.Until(w.t, what, func() bool {
		if holds() {
			return true
		}
		w.SQL(`UPDATE outside_threads SET retry_at = NULL WHERE retry_at IS NOT NULL`)
		w.SQL(`UPDATE outbox SET due_at = now() WHERE id IN (SELECT id FROM outbox WHERE attempts = 0 AND due_at > now() + interval '900 ms' FOR UPDATE SKIP LOCKED)`)
		w.Hub.Publish([]int64{outbox.Topic})
		return false
	})
}

func (w *world) untilIdle() {
	w.t.Helper()
	w.until("nothing is left to do", func() bool { return w.Count("outbox WHERE kind LIKE 'outside%'") == 0 })
}

func (w *world) open(from, body string) uuid.UUID {
	w.t.Helper()
	return w.Send(from, message.Draft{To: []string{far}, Body: body, TaskState: task.Submitted}).Task
}

func (w *world) untilState(id uuid.UUID, state string) {
	w.t.Helper()
	w.until("the task is "+state, func() bool { return w.Count("tasks WHERE id = $1 AND state = $2", id, state) == 1 })
}

// next waits for the coder's next message, and marks it read.
func (w *world) next() (m message.Message) {
	w.t.Helper()
	w.until("the coder has mail", func() bool { return len(w.Inbox(coder)) > 0 })
	m = w.Inbox(coder)[0]
	w.Call(coder, "mark_messages", apptest.Args{"ids": []string{m.ID.String()}, "as": "read"})
	return m
}

func want[T comparable](t *testing.T, what string, got, wanted T) {
	t.Helper()
	if got != wanted {
		t.Fatalf("%s: got %v, want %v", what, got, wanted)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Fatalf("%q lacks %q", text, part)
	}
}
