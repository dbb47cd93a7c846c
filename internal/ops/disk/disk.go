// Package disk shares out the private database's volume. PostgreSQL stops when it cannot write its
// log, so backups give way first, then new mail, and what is left is for reading and deleting.
package disk

import (
	"fmt"
	"sync/atomic"

	"parley/internal/job"
	"parley/internal/refusal"
)

const (
	mib = 1 << 20
	gib = 1 << 30
)

// Space is a volume's state, in bytes.
type Space struct{ Free, Total int64 }

// WAL is how much PostgreSQL's write-ahead log is meant to take of the volume.
func (s Space) WAL() int64 { return min(max(s.Total/8, 32*mib), 2*gib) }

// Reserve is what new mail must leave free. The log grows 16 MiB at a time.
func (s Space) Reserve() int64 { return min(max(s.Total/20, 48*mib), gib) }

// Ample is what backups must leave free: the reserve, and room for the log to grow.
func (s Space) Ample() int64 { return s.Reserve() + s.WAL() }

// Low reports whether the database lacks ample room.
func (s Space) Low() bool { return s.Free < s.Ample() }

// Shortage describes a volume that is low, and is otherwise nil.
func (s Space) Shortage() error {
	if !s.Low() {
		return nil
	}
	return fmt.Errorf("the database's disk has %d MiB free; backups stop below %d MiB, and sends below %d MiB",
		s.Free/mib, s.Ample()/mib, s.Reserve()/mib)
}

var errNearlyFull = refusal.ServerBusy("The server's disk is full, or too nearly so to store this.").
	Then("Reading and deleting still work. Its operator must free some space. A send repeated with the same key is never doubled.")

// Guard admits new mail to a volume while it has room.
type Guard struct {
	Dir string
	// Refused is signalled at each refusal, since removing a backup may cure it.
	Refused job.Signal

	admitted, wanted atomic.Int64
}

// NewGuard guards the volume that dir is on.
func NewGuard(dir string) *Guard { return &Guard{Dir: dir, Refused: job.NewSignal()} }

// Admit sets room aside for size bytes until done is called, or refuses them.
func (g *Guard) Admit(size int64) (done func(), err error) {
	space, err := Measure(g.Dir)
	if err != nil {
		return nil, err
	}
	size *= 2 // it is written to the log, and again to its table
	if needed := g.admitted.Add(size) + space.Reserve(); needed > space.Free {
		g.admitted.Add(-size)
		g.wanted.Store(needed)
		g.Refused.Send()
		return nil, errNearlyFull
	}
	return func() { g.admitted.Add(-size) }, nil
}

// TakeWanted says how much free space the last refusal needed, once.
func (g *Guard) TakeWanted() int64 { return g.wanted.Swap(0) }
