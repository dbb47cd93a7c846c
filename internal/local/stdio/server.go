// Package stdio is `parley mcp`: an MCP server on standard input and output that passes each call to
// a Parley server. It defines no tool. It adds files by path, saving, and retries.
package stdio

import (
	"bufio"
	"context"
	"io"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/local/client"
	"parley/internal/transport/mcp"
)

// greetingTime is well within the ten seconds that the least patient harness gives a server to start.
const greetingTime = 3 * time.Second

// Server serves one harness.
type Server struct {
	// Open finds the sign-in. It is tried at each call until it succeeds, so the harness can start first.
	Open func() (*client.Client, error)
	// Called hears of each call that the server answered.
	Called  func()
	Folder  Folder
	Version string

	protocol *sdk.Server
	output   output
	remote   atomic.Pointer[client.Client]
	// stale is set while the tools may not be the server's: it was away, and may come back upgraded.
	stale    atomic.Bool
	harness  atomic.Pointer[sdk.Implementation]
	toolsMu  sync.Mutex
	tools    []*sdk.Tool
	inflight sync.WaitGroup
}

// Run serves until the input or ctx ends.
func (s *Server) Run(ctx context.Context, in io.ReadCloser, out io.WriteCloser) error {
	defer s.inflight.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.output.WriteCloser = out
	self := &sdk.Implementation{Name: "parley", Version: s.Version}
	s.harness.Store(&sdk.Implementation{Name: "parley-cli", Version: s.Version})
	instructions, tools, err := s.greet(ctx)
	if err != nil {
		// A harness does not start a server twice. This program holds the server too, so its tools will do for now.
		instructions, tools = api.Instructions, mcp.Tools()
		s.stale.Store(true)
	}
	s.protocol = sdk.NewServer(self, &sdk.ServerOptions{
		Instructions: instructions,
		Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{ListChanged: true}},
		SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) { c.CacheScope = "private" },
	})
	s.offer(tools)
	s.protocol.AddReceivingMiddleware(s.keepCurrent(ctx))
	checked := &input{Closer: in, lines: bufio.NewReader(in), answers: &s.output}
	return s.protocol.Run(ctx, &sdk.IOTransport{Reader: checked, Writer: &s.output, MaxLineLength: -1}) // input has the limit
}

func (s *Server) client() (*client.Client, error) {
	if remote := s.remote.Load(); remote != nil {
		return remote, nil
	}
	remote, err := s.Open()
	if err != nil {
		return nil, err
	}
	s.remote.CompareAndSwap(nil, remote)
	return s.remote.Load(), nil
}

// greet tells the server which program is calling, and asks what it offers.
func (s *Server) greet(ctx context.Context) (instructions string, tools []*sdk.Tool, err error) {
	ctx, cancel := context.WithTimeout(ctx, greetingTime)
	defer cancel()
	remote, err := s.client()
	if err != nil {
		return "", nil, err
	}
	var welcome struct {
		Instructions string `json:"instructions"`
	}
	hello := map[string]any{"protocolVersion": client.ForwardedRevision, "capabilities": struct{}{}, "clientInfo": s.harness.Load()}
	if err := remote.Forward(ctx, "initialize", hello, &welcome); err != nil {
		return "", nil, err
	}
	var list sdk.ListToolsResult
	err = remote.Forward(ctx, "tools/list", struct{}{}, &list)
	return welcome.Instructions, list.Tools, err
}

// offer replaces the tools. The SDK tells the harness if that changes any.
func (s *Server) offer(tools []*sdk.Tool) {
	s.toolsMu.Lock()
	defer s.toolsMu.Unlock()
	var offered []*sdk.Tool
	for _, original := range tools {
		t, ok := adapt(original)
		if !ok {
			continue
		}
		if offered = append(offered, t.Tool); !slices.ContainsFunc(s.tools, func(old *sdk.Tool) bool { return reflect.DeepEqual(old, t.Tool) }) {
			s.protocol.AddTool(t.Tool, s.handler(t))
		}
	}
	for _, old := range s.tools {
		if !slices.ContainsFunc(offered, func(t *sdk.Tool) bool { return t.Name == old.Name }) {
			s.protocol.RemoveTools(old.Name)
		}
	}
	s.tools = offered
}

// keepCurrent greets the server again, beside the harness's own requests: once the harness has said
// who it is, and after the server has been away.
func (s *Server) keepCurrent(life context.Context) sdk.Middleware {
	var introduction sync.Once
	return func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, request)
			if named, ok := request.(interface{ ClientInfo() *sdk.Implementation }); ok && named.ClientInfo() != nil {
				introduction.Do(func() {
					s.harness.Store(named.ClientInfo())
					s.stale.Store(true)
				})
			}
			if s.stale.CompareAndSwap(true, false) {
				s.inflight.Go(func() {
					if _, tools, err := s.greet(life); err == nil {
						s.offer(tools)
					} else {
						s.stale.Store(true)
					}
				})
			}
			return result, err
		}
	}
}
