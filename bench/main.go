// Bench measures the real parley binary on loopback, beside a bare INSERT and beside ejabberd if
// that is installed. docs/benchmarks.md has the method and the current figures.
package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
)

type options struct {
	Suites   []string      `arg:"" optional:"" enum:"${suites}" help:"Any of ${suites}. By default, headline and search."`
	Duration time.Duration `default:"2s" help:"Length of one run."`
	Rounds   int           `default:"3" help:"Runs of each workload. They are interleaved, and the median is reported."`
	Messages int           `default:"1000000" help:"Messages in the full database of the scale suite."`
	Only     string        `help:"Run only the workloads whose names contain this."`
	Costs    bool          `help:"After each run of sends, say where the processor time went."`
	Profile  string        `help:"Write the server's CPU profile to this file." type:"path"`
}

// session is one run of the benchmark.
type session struct {
	options
	ctx         context.Context
	dir, binary string
	cleanups    []func() error
}

var suites = map[string]func(*session){
	"headline":   headlineSuite,
	"search":     searchSuite,
	"haystacks":  haystacksSuite,
	"transports": transportsSuite,
	"files":      filesSuite,
	"crowd":      crowdSuite,
	"growth":     growthSuite,
	"peers":      peersSuite,
	"scale":      scaleSuite,
	"stdio":      stdioSuite,
	"waiters":    waitersSuite,
	"wide":       widePostSuite,
}

func main() {
	s := &session{}
	names := strings.Join(slices.Sorted(maps.Keys(suites)), ",")
	kong.Parse(&s.options, kong.Name("bench"), kong.Vars{"suites": names})
	if len(s.Suites) == 0 {
		s.Suites = []string{"headline", "search"}
	}
	if err := s.run(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (s *session) run() (err error) {
	var stop context.CancelFunc
	s.ctx, stop = signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
	defer stop()
	debug.SetGCPercent(800) // the load generator shares the machine with what it measures

	s.dir = must(os.MkdirTemp("", "parley-bench-"))
	defer func() { err = errors.Join(err, os.RemoveAll(s.dir)) }()
	defer rescue(&err)
	check(os.Chmod(s.dir, 0o711)) //nolint:gosec // under root, PostgreSQL's user must pass through
	s.binary = filepath.Join(s.dir, "parley")
	output(exec.CommandContext(s.ctx, "go", "build", "-o", s.binary, "parley/cmd/parley"))
	fmt.Printf("%s/%s, %d cores. Medians of %d runs of %s, with their range.\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), s.Rounds, s.Duration)
	for _, name := range s.Suites {
		fmt.Printf("\n## %s\n\n", name)
		s.scoped(func() { suites[name](s) })
	}
	return nil
}

// scoped runs work, and then stops whatever it started.
func (s *session) scoped(work func()) {
	outer := len(s.cleanups)
	defer func() {
		for _, cleanup := range slices.Backward(s.cleanups[outer:]) {
			if err := cleanup(); err != nil {
				fmt.Fprintln(os.Stderr, "bench: cleaning up:", err)
			}
		}
		s.cleanups = s.cleanups[:outer]
	}()
	work()
}

func (s *session) atEnd(cleanup func() error) { s.cleanups = append(s.cleanups, cleanup) }
