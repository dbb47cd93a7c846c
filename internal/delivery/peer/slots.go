package peer

import (
	"context"
	"sync"
	"time"
)

const errGaveWay = Trouble("It was slow while other servers were waiting.")

// slots bounds the calls to servers that are not listed, of which anyone can make any number.
// When all are taken the slowest call gives way, so slow servers cannot keep another out.
type slots struct {
	size int
	// patience is how long a call keeps its slot in any case.
	patience time.Duration

	mu   sync.Mutex
	held map[*slot]time.Time // when each should have had its answer
}

type slot struct {
	of      *slots
	takenAt time.Time
	cancel  context.CancelCauseFunc
}

func newSlots(size int, patience time.Duration) *slots {
	return &slots{size: size, patience: patience, held: map[*slot]time.Time{}}
}

// room counts the slots that are free, and those that would give way.
func (s *slots) room() (free, slow int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for one := range s.held {
		if one.isSlow() {
			slow++
		}
	}
	return max(0, s.size-len(s.held)), slow
}

// take needs room. Its context ends with errGaveWay if the slot goes to another.
func (s *slots) take(ctx context.Context) (context.Context, *slot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) >= s.size {
		var slowest *slot
		for one, due := range s.held {
			if one.isSlow() && (slowest == nil || due.Before(s.held[slowest])) {
				slowest = one
			}
		}
		if slowest != nil {
			slowest.cancel(errGaveWay)
			delete(s.held, slowest)
		}
	}
	taken := &slot{of: s, takenAt: time.Now()}
	ctx, taken.cancel = context.WithCancelCause(ctx)
	s.held[taken] = taken.takenAt
	return ctx, taken
}

func (s *slot) isSlow() bool { return time.Since(s.takenAt) >= s.of.patience }

// expect notes a new request with this many bytes of files, so that a large one is not taken for a slow one.
// Like release, it does nothing for nil, which is what a listed server has.
func (s *slot) expect(bytes int64) {
	if s == nil {
		return
	}
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	if _, isHeld := s.of.held[s]; isHeld {
		s.of.held[s] = time.Now().Add(uploadTime(bytes))
	}
}

func (s *slot) release() {
	if s == nil {
		return
	}
	s.of.mu.Lock()
	defer s.of.mu.Unlock()
	s.cancel(nil)
	delete(s.of.held, s)
}
