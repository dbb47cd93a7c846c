package task

import (
	"context"
	"iter"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/live"
	"parley/internal/refusal"
)

// A follower looks again this often, in case a wake-up from another node was lost.
const recheckInterval = 25 * time.Second

// Step is a message in a task, a change of its state, or both.
type Step struct {
	// Number is 0 for a message that has not reached the other party, which changes nothing.
	Number  int32
	State   string
	At      time.Time
	Message uuid.UUID // uuid.Nil if there is none
	// ByWorker is set if the worker wrote the message, and IsResult if it also completed the task or has files.
	ByWorker, IsResult bool
	SealedKey          []byte // for Message.OwnKey
}

const selectSteps = `
	SELECT coalesce(s.number, 0), coalesce(s.state, ''), s.at, m.id,
	       m.by_worker IS TRUE, (m.by_worker AND s.number > 0 AND (s.state = 'completed' OR m.has_files)) IS TRUE, s.sealed_key
	FROM tasks t JOIN task_steps s ON s.task_id = t.id
	LEFT JOIN LATERAL (SELECT id, CASE WHEN t.project_id IS NULL THEN author_id = t.worker_id ELSE author_id <> t.requester_id END AS by_worker,
	                          sealed_files IS NOT NULL AS has_files
	                   FROM messages WHERE id = s.message_id OFFSET 0) m ON true
	WHERE t.id = $1`

// History returns a task with its steps in order, followed by those that have not taken effect.
func History(ctx context.Context, me *caller.Caller, id uuid.UUID) (Task, []Step, error) {
	var found []Task
	var all, steps []Step
	err := me.DB.Batch(ctx, func(batch *pgx.Batch) {
		db.QueueRows(batch, &found, `SELECT `+columns+` FROM tasks WHERE id = $1`, id)
		db.QueueRows(batch, &all, selectSteps+` ORDER BY s.number, s.at`, id)
	})
	if err != nil {
		return Task{}, nil, err
	} else if len(found) == 0 {
		return Task{}, nil, refusal.NoSuch("task")
	}
	for _, step := range all {
		if step.Number <= found[0].LastStep { // one may have been taken between the two queries
			steps = append(steps, step)
		}
	}
	return found[0], steps, nil
}

// Follow yields each step after t's last, as it is taken. It ends with the task, with ctx, when the
// node drains, or with an error, as when the caller's credential is revoked.
func Follow(ctx context.Context, hub *live.Hub, me *caller.Caller, t Task) iter.Seq2[Step, error] {
	return func(yield func(Step, error) bool) {
		done, err := me.Waiting()
		if err != nil {
			yield(Step{}, err)
			return
		}
		defer done()
		topics := []int64{me.Party}
		if t.ProjectID != 0 { // the follower may be neither of its parties
			topics = append(topics, t.ProjectID)
		}
		watch := hub.Watch(topics...)
		defer watch.Close()
		for {
			steps, err := db.Rows[Step](ctx, me.DB, selectSteps+` AND s.number > $2 ORDER BY s.number`, t.ID, t.LastStep)
			if err != nil {
				if ctx.Err() == nil {
					yield(Step{}, err)
				}
				return
			}
			for _, step := range steps {
				if t.LastStep = step.Number; !yield(step, nil) || step.ends() {
					return
				}
			}
			select {
			case <-watch.C:
			case <-time.After(recheckInterval):
			case <-hub.Draining():
				return
			case <-ctx.Done():
				return
			}
		}
	}
}

func (s Step) ends() bool {
	return s.State != Submitted && s.State != Working && s.State != InputRequired
}
