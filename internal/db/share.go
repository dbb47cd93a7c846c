package db

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"parley/internal/refusal"
)

// An account may queue this many queries, and one more for each of its waiters, who can all wake at once.
const queuedPerAccount = 256

// share is one account's part of the pool. Only a running query holds any of it.
type share struct {
	turns     chan struct{}
	queued    atomic.Int64
	maxQueued int64
}

// shares holds a few bytes for each account that has used this node.
type shares struct {
	byAccount sync.Map
	waiters   int64
}

// For returns the scope with its queries counted against an account's half of the pool.
// It grants nothing: only the credential does.
func (s Scope) For(account int64) Scope {
	found, ok := s.db.shares.byAccount.Load(account)
	if !ok {
		found, _ = s.db.shares.byAccount.LoadOrStore(account, &share{
			turns: make(chan struct{}, s.db.pool.Stat().MaxConns()/2), maxQueued: queuedPerAccount + s.db.shares.waiters,
		})
	}
	s.share = found.(*share)
	return s
}

// Ahead is how many of the account's queries must end before another could start.
func (s Scope) Ahead() int {
	if s.share == nil || len(s.share.turns) < cap(s.share.turns) {
		return 0
	}
	return 1 + int(s.share.queued.Load())
}

// enter waits for the account's turn. A scope of no account has a nil share, and does not wait.
func (s *share) enter(ctx context.Context) error {
	if s == nil {
		return nil
	}
	select {
	case s.turns <- struct{}{}:
		return nil
	default:
	}
	defer s.queued.Add(-1)
	if s.queued.Add(1) <= s.maxQueued {
		select {
		case s.turns <- struct{}{}:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(queueTimeout):
		}
	}
	return refusal.AccountBusy("This account has too many requests at once.")
}

func (s *share) leave() {
	if s != nil {
		<-s.turns
	}
}
