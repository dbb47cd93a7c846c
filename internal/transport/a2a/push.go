package a2a

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/go-json-experiment/json"

	"parley/internal/core/task"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/outbox"
	"parley/internal/jsonio"
	"parley/internal/refusal"
)

const (
	defaultPushName = "default"
	maxPushBytes    = 4 << 10
)

func (e *exchange) pushFrom(config *sdk.PushConfig) (task.Push, error) {
	push := task.Push{Name: cmp.Or(config.ID, defaultPushName), URL: strings.TrimSpace(config.URL), Token: config.Token, Version: string(e.version)}
	if config.Auth != nil && config.Auth.Credentials != "" {
		push.Scheme, push.Credentials = cmp.Or(config.Auth.Scheme, "Bearer"), config.Auth.Credentials
	}
	headers := push.Token + push.Scheme + push.Credentials
	switch {
	case len(headers)+len(push.Name) > maxPushBytes:
		return push, refusal.New(refusal.TooLarge, "The id, token and credentials can have at most %d bytes together.", maxPushBytes)
	case strings.ContainsFunc(headers, func(r rune) bool { return r < ' ' || r > '~' }):
		return push, refusal.New(refusal.Invalid, "The token and credentials go in HTTP headers, so they must be printable ASCII.")
	}
	return push, egress.CheckURL(push.URL, e.transport.Egress)
}

// configOf leaves out the credentials.
func configOf(t task.Task, push task.Push) *sdk.PushConfig {
	config := &sdk.PushConfig{TaskID: sdk.TaskID(t.ID.String()), ID: push.Name, URL: push.URL, Token: push.Token}
	if push.Scheme != "" {
		config.Auth = &sdk.PushAuthInfo{Scheme: push.Scheme}
	}
	return config
}

func (handler) CreateTaskPushConfig(ctx context.Context, config *sdk.PushConfig) (*sdk.PushConfig, error) {
	return answer(ctx, func(e *exchange) (*sdk.PushConfig, error) {
		if config == nil {
			return nil, refusal.New(refusal.Invalid, "The configuration is missing.")
		}
		t, err := e.task(ctx, config.TaskID)
		if err != nil {
			return nil, err
		}
		push, err := e.pushFrom(config)
		if err != nil {
			return nil, err
		}
		return configOf(t, push), task.SetPush(ctx, e.me, t.ID, push)
	})
}

func (handler) ListTaskPushConfigs(ctx context.Context, request *sdk.ListTaskPushConfigRequest) (*sdk.ListTaskPushConfigResponse, error) {
	return answer(ctx, func(e *exchange) (*sdk.ListTaskPushConfigResponse, error) {
		t, err := e.task(ctx, request.TaskID)
		if err != nil {
			return nil, err
		}
		pushes, err := task.Pushes(ctx, e.me, t.ID)
		response := &sdk.ListTaskPushConfigResponse{Configs: []*sdk.PushConfig{}}
		for _, push := range pushes {
			response.Configs = append(response.Configs, configOf(t, push))
		}
		return response, err
	})
}

func (h handler) GetTaskPushConfig(ctx context.Context, request *sdk.GetTaskPushConfigRequest) (*sdk.PushConfig, error) {
	all, err := h.ListTaskPushConfigs(ctx, &sdk.ListTaskPushConfigRequest{TaskID: request.TaskID})
	if err != nil {
		return nil, err
	}
	for _, config := range all.Configs {
		if config.ID == cmp.Or(request.ID, defaultPushName) {
			return config, nil
		}
	}
	return nil, as(sdk.ErrTaskNotFound, refusal.NoSuch("push notification configuration"))
}

func (handler) DeleteTaskPushConfig(ctx context.Context, request *sdk.DeleteTaskPushConfigRequest) error {
	_, err := answer(ctx, func(e *exchange) (task.Task, error) {
		t, err := e.task(ctx, request.TaskID)
		if err != nil {
			return t, err
		}
		return t, task.DeletePush(ctx, e.me, t.ID, cmp.Or(request.ID, defaultPushName))
	})
	return err
}

// Poster returns what sends one push notification, through a client from egress.
func Poster(client *http.Client) func(context.Context, task.Push, task.Task) error {
	return func(ctx context.Context, push task.Push, t task.Task) error {
		var event any = sdk.StreamResponse{Event: statusUpdate(t)}
		if push.Version == string(a2av0.Version) {
			event = a2av0.FromV1Task(bare(t))
		}
		body, err := json.Marshal(event, jsonio.Stable)
		if err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, push.URL, bytes.NewReader(body))
		if err != nil {
			return outbox.ErrPermanent
		}
		request.Header.Set("Content-Type", "application/json")
		if push.Token != "" { // the official SDKs name this header differently
			request.Header.Set("A2A-Notification-Token", push.Token)
			request.Header.Set("X-A2A-Notification-Token", push.Token)
		}
		if push.Scheme != "" {
			request.Header.Set("Authorization", push.Scheme+" "+push.Credentials)
		}
		return outbox.Post(client, request)
	}
}
