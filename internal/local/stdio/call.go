package stdio

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/jsonio"
	"parley/internal/local/client"
	"parley/internal/refusal"
)

const (
	// retryTime is long enough for a server to restart.
	retryTime = 15 * time.Second
	// lastRetry keeps a call within the minute after which harnesses give up on it.
	lastRetry = 50 * time.Second

	longestRefusal = 4 << 10
)

var errNoResult = errors.New("the server's answer holds no result")

// arguments stay as the model wrote them, so that the server is their only judge.
type arguments map[string]jsontext.Value

// text is a string's content, nothing for null, and any other value as JSON.
func (a arguments) text(name string) (text string) {
	switch value := a[name]; value.Kind() {
	case '"', 'n':
		_ = json.Unmarshal(value, &text, jsonio.Lenient) // it has been read once
	case '0':
		number, _ := jsontext.AppendFormat(nil, value, jsontext.CanonicalizeRawFloats(true)) // 1.0 is 1
		text = string(number)
	default:
		text = string(value)
	}
	return strings.TrimSpace(text)
}

func (a arguments) set(name string, value any) {
	a[name], _ = json.Marshal(value, jsonio.Stable) // this package's own values always encode
}

// outageIn gives the refusal if a result says that the server could not finish just now.
func outageIn(result jsontext.Value) error {
	var failed struct {
		IsError bool `json:"isError"`
		Content []struct {
			Text string `json:"text"`
		} `json:"content"`
	}
	var failure api.Failure
	// A refusal is short, and a long result is not worth reading through.
	if len(result) < longestRefusal && json.Unmarshal(result, &failed) == nil && failed.IsError && len(failed.Content) > 0 &&
		json.Unmarshal([]byte(failed.Content[0].Text), &failure) == nil && failure.Error != nil && failure.Error.Code == refusal.Unavailable {
		return failure.Error
	}
	return nil
}

func (s *Server) handler(t tool) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		result, err := s.call(ctx, t, request.Params.Arguments, progressOf(ctx, request))
		if failed, ok := errors.AsType[*jsonrpc.Error](err); ok {
			return nil, failed
		} else if err != nil {
			text, err := json.Marshal(api.Failure{Error: refusal.From(ctx, err)}, jsonio.Stable)
			return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: string(text)}}}, err
		}
		return result, nil
	}
}

func (s *Server) call(ctx context.Context, t tool, raw []byte, progress *progress) (*sdk.CallToolResult, error) {
	var args arguments
	if len(raw) > 0 && json.Unmarshal(raw, &args, jsonio.Lenient) != nil {
		return nil, refusal.New(refusal.Invalid, "The arguments must be a JSON object.")
	} else if args == nil {
		args = arguments{}
	}
	if t.takesFiles {
		uploaded, err := s.attach(ctx, args, progress)
		defer s.discard(ctx, uploaded)
		if err != nil {
			return nil, err
		}
	}
	if t.saves {
		switch wanted, err := wantsSaving(args); {
		case err != nil:
			return nil, err
		case wanted:
			return s.save(ctx, t, args, progress)
		}
	}
	if t.takesKey && args.text("key") == "" {
		args.set("key", rand.Text())
	}
	answered, err := s.forward(ctx, t, args)
	if err != nil {
		return nil, err
	}
	return s.output.standIn(answered), nil
}

// forward tries again while the server is away, wherever that cannot do a thing twice.
func (s *Server) forward(ctx context.Context, t tool, args arguments) (answered jsontext.Value, err error) {
	remote, err := s.client()
	if err != nil {
		return answered, err
	}
	asked, _ := strconv.ParseFloat(args.text("wait_seconds"), 64) // the server says what is wrong with it
	started, wait, pause := time.Now(), int64(min(asked, lastRetry.Seconds())), client.Pause(ctx)
	var failedAt time.Time
	mayHaveArrived := false
	for {
		answered = nil
		if err = remote.Forward(ctx, "tools/call", object{"name": t.Name, "arguments": args}, &answered); err == nil {
			if answered.Kind() != '{' || !bytes.ContainsRune(answered, '"') {
				return nil, errNoResult
			} else if err = outageIn(answered); err == nil {
				s.Called()
			}
		}
		if !refusal.Is(err, refusal.Unavailable) || ctx.Err() != nil {
			return answered, err
		}
		if s.stale.Store(true); failedAt.IsZero() {
			failedAt = time.Now()
		}
		mayHaveArrived = mayHaveArrived || !errors.Is(err, client.ErrNotSent)
		if mayHaveArrived && !t.readOnly && !t.takesKey || time.Since(failedAt) > retryTime || time.Since(started) > lastRetry || !pause() {
			break
		}
		if wait > 0 {
			args["wait_seconds"] = strconv.AppendInt(nil, max(0, wait-int64(time.Since(started).Seconds())), 10)
		}
	}
	if t.takesKey && mayHaveArrived {
		err = refusal.From(ctx, err).Then("It may have been sent. To be sure that it is sent only once, try again with key %q.", args.text("key"))
	}
	return answered, err
}
