package db

import (
	"context"
	"errors"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// A longer convoy saves little more, and leaves the server idle while PostgreSQL works through it.
const maxConvoy = 8

// Joint is a parley_api function that takes an array of several callers' rows, and returns an
// array of their JSON answers. A program has one, since all calls share one queue.
type Joint struct {
	bySize [maxConvoy + 1]string
}

// NewJoint describes such a function. The last parameter of row is the proof of the caller's credential.
func NewJoint(function, row string) *Joint {
	parameter := regexp.MustCompile(`\$\d+`)
	width := len(parameter.FindAllString(row, -1))
	var joint Joint
	var rows []string
	for i := range maxConvoy {
		rows = append(rows, parameter.ReplaceAllStringFunc(row, func(name string) string {
			number, _ := strconv.Atoi(name[1:]) // the pattern matched digits
			return "$" + strconv.Itoa(i*width+number)
		}))
		joint.bySize[i+1] = callSQL(function + "(ARRAY[" + strings.Join(rows, ", ") + "])")
	}
	return &joint
}

// convoys makes concurrent calls as one. Much of a send's cost in PostgreSQL is paid once for a
// statement or a transaction: starting the executor, the table locks and the commit.
//
// Nobody waits for company. A call leaves at once unless every lane is busy, and whoever queued
// meanwhile leaves together. A full convoy gains nothing by waiting, so it may take a spare lane.
type convoys struct {
	lanes, spareLanes int
	// patience is how long a call queues before it goes alone, so that one stuck convoy stops nobody else.
	patience time.Duration

	mu      sync.Mutex
	waiting []*passenger
	moving  int
	// inUse has the accounts of the moving convoys. Two that shared one could deadlock.
	inUse map[int64]bool
}

// With more lanes, convoys get shorter and nothing gets faster.
func newConvoys() *convoys {
	lanes := min(max(1, runtime.GOMAXPROCS(0)/2), 8)
	return &convoys{lanes: lanes, spareLanes: lanes, patience: 250 * time.Millisecond, inUse: map[int64]bool{}}
}

// passenger is one call that waits for its turn.
type passenger struct {
	joint    *Joint
	accounts []int64
	args     []any
	answer   []byte
	done     chan error
}

// errAlone tells a call to run in a transaction of its own. Nothing of it has been committed.
var errAlone = errors.New("run alone")

// Join calls joint with whoever else is calling it, and decodes this caller's answer into result.
// accounts are those whose rows the call is expected to lock. If it is not done, nothing has been
// stored, and the caller must make its call alone.
func (s Scope) Join(ctx context.Context, joint *Joint, accounts []int64, result any, args ...any) (done bool, err error) {
	if err := s.share.enter(ctx); err != nil {
		return true, err
	}
	defer s.share.leave()
	p, c := &passenger{joint: joint, accounts: accounts, args: append(args, s.proof), done: make(chan error, 1)}, s.db.convoys
	c.mu.Lock()
	c.waiting = append(c.waiting, p)
	convoy := c.depart()
	c.mu.Unlock()
	// The first convoy runs here, which spares a lone call two changes of thread.
	if convoy != nil {
		if next := s.db.carry(convoy); next != nil {
			go s.db.drive(next)
		}
	}
	if err := c.await(p); err != nil {
		return !errors.Is(err, errAlone), Translate(err)
	}
	return true, json.Unmarshal(p.answer, result)
}

func (c *convoys) await(p *passenger) error {
	select {
	case err := <-p.done:
		return err
	case <-time.After(c.patience):
	}
	c.mu.Lock()
	if at := slices.Index(c.waiting, p); at >= 0 {
		c.waiting = slices.Delete(c.waiting, at, at+1)
		p.done <- errAlone
	}
	c.mu.Unlock()
	return <-p.done
}

// depart gives a lane to the next convoy, if one may leave. The caller holds mu.
func (c *convoys) depart() (convoy []*passenger) {
	if c.moving >= c.lanes+c.spareLanes {
		return nil
	}
	for _, p := range c.waiting {
		if len(convoy) < maxConvoy && !slices.ContainsFunc(p.accounts, func(id int64) bool { return c.inUse[id] }) {
			convoy = append(convoy, p)
		}
	}
	if convoy == nil || c.moving >= c.lanes && len(convoy) < maxConvoy {
		return nil
	}
	c.moving++
	c.waiting = slices.DeleteFunc(c.waiting, func(p *passenger) bool { return slices.Contains(convoy, p) })
	for _, p := range convoy {
		for _, id := range p.accounts {
			c.inUse[id] = true
		}
	}
	return convoy
}

// arrive frees a convoy's lane, and returns the convoy that takes it next, if any.
func (c *convoys) arrive(convoy []*passenger) []*passenger {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.moving--
	for _, p := range convoy {
		for _, id := range p.accounts {
			delete(c.inUse, id)
		}
	}
	return c.depart()
}

func (d *DB) drive(convoy []*passenger) {
	for convoy != nil {
		convoy = d.carry(convoy)
	}
}

func (d *DB) carry(convoy []*passenger) (next []*passenger) {
	args := make([]any, 0, len(convoy)*len(convoy[0].args))
	for _, p := range convoy {
		args = append(args, p.args...)
	}
	var answers [][]byte
	err := d.run(context.Background(), 0, func(batch *pgx.Batch, changed *string) {
		queueCall(batch, changed, &answers, convoy[0].joint.bySize[len(convoy)], args...)
	})
	// After any other failure the commit may or may not have happened, so nothing is run again.
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.SeverityUnlocalized == "ERROR" {
		err = errAlone
	}
	for i, p := range convoy {
		if err == nil {
			p.answer = answers[i]
		}
		p.done <- err
	}
	return d.convoys.arrive(convoy)
}
