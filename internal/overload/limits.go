package overload

import (
	"errors"
	"fmt"
	"runtime"
)

const (
	// LargeBytes is the size above which a request or a download is large.
	LargeBytes = 256 << 10

	smallTotal, smallShare       = 64 << 20, 16 << 20
	uploadTotal, uploadShare     = 256 << 20, 64 << 20
	downloadTotal, downloadShare = 256 << 20, 128 << 20
)

// Settings are the operator's choices.
type Settings struct {
	MaxRequests    int64 `help:"Requests that this node holds open at once. Four fifths may be long polls and streams." default:"25000"`
	AccountWaiters int64 `help:"Long polls and streams that one account may hold open on this node." default:"500"`
	LargeRequests  int64 `help:"MiB of large request bodies that this node takes in at once." default:"192"`
}

// Limits are one node's budgets.
type Limits struct {
	// Waiters counts long polls and streams. The others count bytes.
	Waiters, Small, Large, Uploads, Downloads *Budget
	// Chunks paces the database's work on large files.
	Chunks *Turns
}

// New returns the budgets that settings describe.
func New(s Settings) (*Limits, error) {
	if s.MaxRequests < 5 || s.AccountWaiters < 1 || s.LargeRequests < 1 || max(s.MaxRequests, s.AccountWaiters, s.LargeRequests) > 1<<24 {
		return nil, errors.New("--max-requests must be at least 5, --account-waiters and --large-requests at least 1, and none above 16777216")
	}
	return &Limits{
		Waiters:   NewBudget(fmt.Sprintf("long polls and streams (an account may have %d)", s.AccountWaiters), s.MaxRequests*4/5, s.AccountWaiters),
		Small:     NewBudget("requests", smallTotal, smallShare),
		Large:     NewBudget("large requests", s.LargeRequests<<20, s.LargeRequests<<19),
		Chunks:    NewTurns(max(1, runtime.GOMAXPROCS(0)/2)),
		Uploads:   NewBudget("uploads", uploadTotal, uploadShare),
		Downloads: NewBudget("downloads", downloadTotal, downloadShare),
	}, nil
}
