// Package purge removes what has had its time.
package purge

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
)

// Each batch is a transaction, and a send to one of its threads waits for it.
const (
	messagesPerBatch = 100
	pagesPerBatch    = 64
	longestRest      = 100 * time.Millisecond
)

// Removed counts what a purge took away.
type Removed struct {
	Messages int64 // that expired
	Trashed  int64 // conversations, of people's trash and of deleted accounts
	// Rows counts the other things that had lapsed, by table.
	Rows map[string]int64
}

// Run removes expired mail, old trash, and lapsed rows. Purges take turns, across all nodes.
func Run(ctx context.Context, jobs *pgxpool.Pool) (Removed, error) {
	return runUntil(ctx, jobs, time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC))
}

// runUntil removes nothing once the database's clock has passed until, so a jump cannot come
// between a look at the clock and a batch.
func runUntil(ctx context.Context, jobs *pgxpool.Pool, until time.Time) (removed Removed, err error) {
	removed.Rows = map[string]int64{}
	err = db.Alone(ctx, jobs, "purge", func() error {
		return errors.Join(removed.expiredMail(ctx, jobs, until), removed.oldTrash(ctx, jobs, until),
			removed.lapsedUploads(ctx, jobs, until), removed.lapsedRows(ctx, jobs, until))
	})
	return removed, err
}

func (r *Removed) expiredMail(ctx context.Context, jobs *pgxpool.Pool, until time.Time) error {
	for after := (uuid.NullUUID{Valid: true}); after.Valid; {
		var erased int64
		start := time.Now()
		err := jobs.QueryRow(ctx, `SELECT * FROM purge_expired($1, $2) WHERE now() < $3`, after.UUID, messagesPerBatch, until).Scan(&after, &erased)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return fmt.Errorf("purging expired mail: %w", err)
		}
		r.Messages += erased
		time.Sleep(min(time.Since(start), longestRest)) // half the time is left to sends
	}
	return nil
}

func (r *Removed) oldTrash(ctx context.Context, jobs *pgxpool.Pool, until time.Time) error {
	for {
		var cleared bool
		err := jobs.QueryRow(ctx, `
			SELECT clear_trashed(thread_id, account_id)
			FROM (SELECT * FROM trash WHERE trashed_at <= now() - interval '30 days' AND now() < $1 ORDER BY trashed_at LIMIT 1) oldest`, until).Scan(&cleared)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return fmt.Errorf("purging the trash: %w", err)
		}
		if cleared {
			r.Trashed++
		}
	}
}

// lapsedUploads lets go of those that were never finished or never sent. Another job removes their chunks.
func (r *Removed) lapsedUploads(ctx context.Context, jobs *pgxpool.Pool, until time.Time) error {
	for {
		var dropped int64
		if err := jobs.QueryRow(ctx, `SELECT drop_uploads(ARRAY(SELECT file_id FROM uploads WHERE lapses_at <= now() AND now() < $1 LIMIT $2), true)`,
			until, messagesPerBatch).Scan(&dropped); err != nil {
			return fmt.Errorf("purging uploads: %w", err)
		} else if dropped == 0 {
			return nil
		}
		r.Rows["uploads"] += dropped
	}
}

// selectLapsing gives each table's condition. A table with an expires_at needs no line of its own.
const selectLapsing = `
	SELECT oid::regclass::text, condition, pg_relation_size(oid) / current_setting('block_size')::bigint
	FROM pg_class c, LATERAL (SELECT CASE relname
		WHEN 'credentials' THEN $$expires_at <= now() OR revoked_at IS NOT NULL$$
		WHEN 'invites'     THEN $$expires_at <= now() - interval '30 days'$$ -- until then, its holder is told why it fails
		WHEN 'attempts'    THEN $$at <= now() - interval '1 day'$$
		WHEN 'activity'    THEN $$NOT is_kept(at)$$
		WHEN 'cleared_threads' THEN $$NOT is_kept(cleared_at)$$ -- by then, all that it took has expired in every backup
		WHEN 'webhooks'    THEN NULL -- their own job ends them
		ELSE (SELECT 'expires_at <= now()' FROM pg_attribute WHERE attrelid = c.oid AND attname = 'expires_at') END) lapse(condition)
	WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r' AND condition IS NOT NULL`

// lapsedRows walks each table once, by its pages, so it needs no index.
func (r *Removed) lapsedRows(ctx context.Context, jobs *pgxpool.Pool, until time.Time) error {
	rows, _ := jobs.Query(ctx, selectLapsing)
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Name, Condition string
		Pages           int64
	}])
	for _, table := range tables {
		for page := int64(0); page < table.Pages; page += pagesPerBatch {
			deleted, err := jobs.Exec(ctx, fmt.Sprintf(`DELETE FROM %s WHERE ctid >= '(%d,0)' AND ctid < '(%d,0)' AND (%s) AND now() < $1`,
				table.Name, page, page+pagesPerBatch, table.Condition), until)
			if err != nil {
				return fmt.Errorf("purging %s: %w", table.Name, err)
			}
			if count := deleted.RowsAffected(); count > 0 {
				r.Rows[table.Name] += count
			}
		}
	}
	return err
}
