package indexing

import (
	"context"
	"errors"
	"log/slog"
	"math"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/auth/caller"
	"parley/internal/core/message"
	"parley/internal/job"
	"parley/internal/keyring"
)

// keysPerRun bounds a run's memory and its one transaction.
const keysPerRun = 200

// Reindexer is the job that replaces the signatures of the first version, each vault's newest first.
// Until it has, a search finds their messages by whole words.
type Reindexer struct {
	jobs *pgxpool.Pool
	ring *keyring.Ring
	// It has come down to this key. A node that starts again passes quickly over what is done.
	vault   int64
	message uuid.UUID
}

// NewReindexer returns a job that does nothing until it is run.
func NewReindexer(jobs *pgxpool.Pool, ring *keyring.Ring) *Reindexer {
	return &Reindexer{jobs: jobs, ring: ring, vault: math.MaxInt64, message: uuid.Max}
}

// Schedule is part of job.Job.
func (*Reindexer) Schedule() job.Schedule {
	return job.Schedule{Name: "reindexing", Deadline: 5 * time.Minute, AtStart: true, Retry: time.Minute, Rest: 1}
}

type oldKey struct {
	Vault     int64
	Signature []byte
	message.Sealed
}

// Run replaces the next few, and asks to be run again until none is left.
func (r *Reindexer) Run(ctx context.Context) (again time.Duration, err error) {
	rows, _ := r.jobs.Query(ctx, `
		SELECT k.vault_id, k.signature, k.message_id, k.wrapped, m.sealed_subject, m.sealed_body, m.sealed_files
		FROM (SELECT * FROM message_keys
		      WHERE (SELECT has_old_signatures FROM installation) AND (vault_id, message_id) < ($1, $2) AND length(signature) % 32 = 0
		      ORDER BY vault_id DESC, message_id DESC LIMIT $3) k
		LEFT JOIN messages m ON m.id = k.message_id ORDER BY k.vault_id DESC, k.message_id DESC`, r.vault, r.message, keysPerRun)
	keys, err := pgx.CollectRows(rows, pgx.RowToStructByPos[oldKey])
	if err != nil {
		return 0, err
	} else if len(keys) == 0 {
		_, err = r.jobs.Exec(ctx, `UPDATE installation SET has_old_signatures = false WHERE has_old_signatures`)
		return 0, err
	}
	vaultID := keys[0].Vault
	vault, err := r.openVault(ctx, vaultID)
	if errors.Is(err, pgx.ErrNoRows) { // it has been shredded, and its keys wait for the purge
		r.vault, r.message = vaultID, uuid.Nil
		return time.Millisecond, nil
	} else if err != nil {
		return 0, err
	}
	var ids []uuid.UUID
	var olds, news [][]byte
	var last uuid.UUID
	for _, key := range keys {
		if key.Vault != vaultID {
			break
		}
		last = key.ID
		if signature, err := key.Sealed.Signature(vault); err != nil {
			slog.WarnContext(ctx, "a message cannot be opened to index it again", "message", key.ID, "error", err)
		} else if key.Body != nil {
			ids, olds, news = append(ids, key.ID), append(olds, key.Signature), append(news, signature)
		}
	}
	var replacedAll bool
	if err := r.jobs.QueryRow(ctx, `SELECT replace_signatures($1, $2, $3, $4)`, vaultID, ids, olds, news).Scan(&replacedAll); err != nil {
		return 0, err
	} else if !replacedAll {
		return time.Second, nil
	}
	r.vault, r.message = vaultID, last
	return time.Millisecond, nil
}

// openVault opens an account's keys, or a project's through any of its members.
func (r *Reindexer) openVault(ctx context.Context, id int64) (*keyring.Vault, error) {
	var account caller.WrappedVault
	var project []byte
	err := r.jobs.QueryRow(ctx, `
		SELECT account_id, key_version, wrapped, NULL::bytea FROM vaults WHERE account_id = $1
		UNION ALL
		SELECT account_id, key_version, wrapped, wrapped_key FROM project_members JOIN vaults USING (account_id)
		WHERE project_id = $1 AND joined_at IS NOT NULL LIMIT 1`, id).Scan(&account.ID, &account.Version, &account.Wrapped, &project)
	if err != nil {
		return nil, err
	}
	vault, err := r.ring.Unwrap(account.ID, account.Version, account.Wrapped)
	if err != nil || project == nil {
		return vault, err
	}
	return vault.UnwrapVault(id, project)
}
