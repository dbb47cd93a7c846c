package stdio

import (
	"context"
	"sync"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/local/client"
)

const progressInterval = time.Second

// progress tells a harness that asked for it how many bytes a call has moved. Many of them also put
// off their time-out at each notice.
type progress struct {
	notify func(sdk.ProgressNotificationParams) // nil if the harness did not ask

	mu         sync.Mutex
	moved      int64 // which MCP says must only rise
	notifiedAt time.Time
}

func progressOf(ctx context.Context, request *sdk.CallToolRequest) *progress {
	token := request.Params.GetProgressToken()
	if token == nil {
		return &progress{}
	}
	return &progress{notify: func(notice sdk.ProgressNotificationParams) {
		notice.ProgressToken = token
		_ = request.Session.NotifyProgress(ctx, &notice) // the result matters more
	}}
}

// next follows one more file of the call.
func (p *progress) next(doing string) client.Progress {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := p.moved
	return func(done, total int64) {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.notify == nil || before+done <= p.moved {
			return
		}
		if p.moved = before + done; done == total || time.Since(p.notifiedAt) >= progressInterval {
			p.notifiedAt = time.Now()
			p.notify(sdk.ProgressNotificationParams{Message: doing, Progress: float64(p.moved), Total: float64(before + max(total, done))})
		}
	}
}
