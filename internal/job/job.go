// Package job runs a node's background work. Each job is a type that says when it runs and does
// one run. The Runner gives them all one lifecycle, and every run a deadline.
package job

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"parley/internal/delivery/live"
)

// stopDeadline is how long a job may hold up a node that is stopping.
const stopDeadline = time.Minute

// Job is one kind of background work. Its runs never overlap on a node.
type Job interface {
	// Schedule is asked once.
	Schedule() Schedule
	// Run does the work that is due. If again is not 0, it replaces the schedule's next wait.
	Run(ctx context.Context) (again time.Duration, err error)
}

// Stopper is a job with something to do as the node stops, after its last run.
type Stopper interface {
	Stop(ctx context.Context) error
}

// Schedule says when a job runs. Any number of causes during one run make one more run.
type Schedule struct {
	// Name is a fixed word or two, for the log and the metrics.
	Name string
	// Deadline ends a run. Every job must have one.
	Deadline time.Duration
	AtStart  bool
	// Every is the wait after a run, and Retry replaces it after a failure. With 0 there is none.
	Every, Retry time.Duration
	// Topics are ids on the hub, which also wakes them whenever the node connects to the database.
	Topics []int64
	Wake   <-chan struct{}
	// Rest makes the job pause for this many times as long as a run took, and a minute at most.
	Rest int
}

// Runner runs a node's jobs.
type Runner struct {
	hub  *live.Hub
	jobs []*scheduled
}

type scheduled struct {
	job Job
	Schedule
	failing atomic.Bool
}

// NewRunner starts nothing.
func NewRunner(hub *live.Hub, jobs ...Job) *Runner {
	r := &Runner{hub: hub}
	for _, job := range jobs {
		s := &scheduled{job: job, Schedule: job.Schedule()}
		if s.Deadline <= 0 {
			panic("the job " + s.Name + " has no deadline")
		}
		r.jobs = append(r.jobs, s)
	}
	return r
}

// Run returns once ctx has ended and every job has stopped.
func (r *Runner) Run(ctx context.Context) {
	var running sync.WaitGroup
	for _, s := range r.jobs {
		running.Go(func() {
			s.repeat(ctx, r.hub)
			s.stop(ctx)
		})
	}
	running.Wait()
}

// Failing says, by each job's name, whether its last run failed.
func (r *Runner) Failing() map[string]bool {
	failing := map[string]bool{}
	for _, s := range r.jobs {
		failing[s.Name] = s.failing.Load()
	}
	return failing
}

func (s *scheduled) repeat(ctx context.Context, hub *live.Hub) {
	watch := hub.Watch(s.Topics...)
	defer watch.Close()
	due := after(s.Every)
	if s.AtStart {
		due = time.After(0)
	}
	for {
		select {
		case <-due:
		case <-watch.C:
		case <-s.Wake:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		start := time.Now()
		due = after(s.runOnce(ctx))
		select {
		case <-time.After(min(time.Duration(s.Rest)*time.Since(start), time.Minute)):
		case <-ctx.Done():
		}
	}
}

// runOnce returns the wait before the next run.
func (s *scheduled) runOnce(ctx context.Context) time.Duration {
	running, cancel := context.WithTimeout(ctx, s.Deadline)
	defer cancel()
	again, err := s.job.Run(running)
	if ctx.Err() != nil {
		return 0
	}
	s.failing.Store(err != nil)
	if err != nil {
		// The log limits repeats by their message, so one job must not use up another's.
		slog.ErrorContext(ctx, "the job \""+s.Name+"\" failed", "error", err)
	}
	switch {
	case err != nil && s.Retry > 0:
		return s.Retry
	case again > 0:
		return again
	}
	return s.Every
}

func (s *scheduled) stop(ctx context.Context) {
	stopper, ok := s.job.(Stopper)
	if !ok {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), min(s.Deadline, stopDeadline))
	defer cancel()
	if err := stopper.Stop(ctx); err != nil {
		slog.ErrorContext(ctx, "the job \""+s.Name+"\" failed as the node stopped", "error", err)
	}
}

func after(wait time.Duration) <-chan time.Time {
	if wait <= 0 {
		return nil
	}
	return time.After(wait)
}

// Signal is a Schedule's Wake.
type Signal chan struct{}

// NewSignal returns one that remembers a Send until the job is free.
func NewSignal() Signal { return make(Signal, 1) }

// Send asks for a run. It never waits.
func (s Signal) Send() {
	select {
	case s <- struct{}{}:
	default:
	}
}
