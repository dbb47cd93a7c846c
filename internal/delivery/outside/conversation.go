package outside

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/task"
	"parley/internal/delivery/outbox"
	"parley/internal/jsonio"
	"parley/internal/refusal"
)

// conversation is one run of an outside agent's work in one thread.
type conversation struct {
	*Services
	progress
	notice  outbox.Notice
	thread  uuid.UUID
	link    Link
	me      *caller.Caller
	session int32
	// answersDirectly is set once the service has answered with no task.
	answersDirectly bool

	service *service
	remote  *a2aclient.Client
	saved   []byte
}

// progress is all that outlasts a run. It is saved before each send to the service and before each
// answer, so that a run which is cut short anywhere loses and doubles nothing.
type progress struct {
	Context   string // the service's name for the thread
	Exchanges []*exchange
	// Passed is the latest messages that the service was given, since one can come back to the inbox.
	Passed []uuid.UUID
}

// exchange is a task or a plain message, with what the service makes of it.
type exchange struct {
	Task    uuid.UUID // uuid.Nil for a plain message
	Message uuid.UUID // the latest for the service
	Remote  sdk.TaskID
	// IsSending is set until the service has Message. It may have it already if TriedAt is set.
	IsSending bool
	TriedAt   time.Time
	Failures  int
	// Doubt is why nobody knows whether the latest try arrived, if that is so.
	Doubt string
	// IsAsking is set while the service waits for input, and IsDone once it has no more to say.
	IsAsking, IsDone  bool
	ChangedAt, LookAt time.Time
	Question          string   // a hash of the status that last asked
	Told              []string // hashes of the messages and artifacts that have become replies
	Unsent            []reply
}

// postponed ends a run early, to go on after a wait.
type postponed time.Duration

func (postponed) Error() string { return "postponed" }

func (c *conversation) run(ctx context.Context) error {
	hasMore, err := c.work(ctx)
	wait, isPostponed := errors.AsType[postponed](err)
	if err != nil && !isPostponed {
		return err
	} else if err = c.save(ctx); err != nil {
		return err
	}
	if isPostponed || hasMore {
		return again(ctx, c.notice, time.Duration(wait))
	}
	var looks []time.Time
	for _, x := range c.Exchanges {
		if !x.IsDone {
			looks = append(looks, x.LookAt)
		}
	}
	if looks == nil {
		return nil
	}
	return again(ctx, c.notice, time.Until(slices.MinFunc(looks, time.Time.Compare)))
}

// work takes at most one new message, so that the agent's other threads get their turn.
func (c *conversation) work(ctx context.Context) (hasMore bool, err error) {
	for _, x := range slices.Clone(c.Exchanges) {
		if err := c.advance(ctx, x); err != nil {
			return false, err
		}
	}
	x, hasMore, err := c.takeMail(ctx)
	if err == nil && x != nil {
		err = c.advance(ctx, x)
	}
	return hasMore, err
}

// advance makes the call that an exchange is due, and sends what it has to say.
func (c *conversation) advance(ctx context.Context, x *exchange) (err error) {
	var t task.Task
	if x.Task != uuid.Nil {
		if t, err = task.Get(ctx, c.me, x.Task); err != nil && !refusal.Is(err, refusal.NotFound) {
			return err
		} else if !t.IsOpen || t.Worker != c.me.Address {
			return c.abandon(ctx, x)
		}
	}
	switch {
	case len(x.Unsent) > 0 || x.IsDone:
	case x.IsSending:
		err = c.pass(ctx, x, t)
	case time.Now().After(x.LookAt):
		err = c.look(ctx, x, t)
	}
	if err == nil {
		err = c.sendReplies(ctx, x, t)
	}
	// A task's exchange stays while its answer is held, so that nothing starts the work again.
	if err == nil && x.IsDone && x.Task == uuid.Nil {
		c.drop(x)
	}
	return err
}

func (c *conversation) drop(x *exchange) {
	c.Exchanges = slices.DeleteFunc(c.Exchanges, func(other *exchange) bool { return other == x })
}

func (c *conversation) field() string { return "outside thread " + c.me.Address }

func (c *conversation) save(ctx context.Context) error {
	plain, err := json.Marshal(c.progress, jsonio.Stable)
	if err != nil || bytes.Equal(plain, c.saved) {
		return err
	}
	ctx, cancel := outbox.Recording(ctx)
	defer cancel()
	c.saved = plain
	_, err = c.notice.DB.Exec(ctx, `UPDATE outside_threads SET sealed = $2 WHERE id = $1`, c.notice.Target, c.me.Vault.Seal(c.thread[:], c.field(), plain))
	return err
}
