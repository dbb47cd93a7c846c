package cli

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
)

// A shorter transfer is over before a bar could be read.
const longTransfer = 500 * time.Millisecond

// transferBar shows a long transfer's progress, if standard error is a terminal.
type transferBar struct {
	what string

	mu       sync.Mutex
	began    time.Time
	bar      *progressbar.ProgressBar
	isClosed bool
}

// show takes a total of -1 if that is not known.
func (t *transferBar) show(done, total int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.began.IsZero() {
		t.began, t.isClosed = time.Now(), t.isClosed || !isTerminal(os.Stderr)
	}
	if t.isClosed || time.Since(t.began) < longTransfer {
		return
	}
	if t.bar == nil {
		t.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(shortened(t.what)),
			progressbar.OptionShowBytes(true), progressbar.OptionUseIECUnits(true), progressbar.OptionSetWidth(12),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	_ = t.bar.Set64(done) // it is only shown
}

// shortened keeps the bar on one line, whatever a sender called the file.
func shortened(text string) string {
	return fmt.Sprintf("%.30s", strings.Join(strings.Fields(escaped(text)), " "))
}

func (t *transferBar) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.bar != nil && !t.isClosed {
		_ = t.bar.Clear() // as above
	}
	t.isClosed = true
}
