// Package indexing is the background work of search, which needs the pool that sees every row: packing
// signatures, so that a large mailbox stays quick, and replacing those of an earlier version.
// rules/read/signature_packs.sql says how packs stay right.
package indexing

import (
	"context"
	"slices"
	"time"

	"github.com/google/uuid"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/core/search"
	"parley/internal/job"
)

const (
	// PackSize is how many signatures a pack has. Fewer take about a millisecond to scan unpacked.
	PackSize = 4096

	rememberedVaults = 1000
	restPerVault     = 5 * time.Second
	longestPacking   = 5 * time.Minute
	writersPoll      = 20 * time.Millisecond
)

// Packer is the job that packs the vaults that are searched, so mail that nobody searches costs no
// more space or work.
type Packer struct {
	jobs     *pgxpool.Pool
	searched chan int64
	wake     job.Signal
	packedAt *lru.Cache[int64, time.Time]
}

// NewPacker returns a packer that does nothing until it is run.
func NewPacker(jobs *pgxpool.Pool) *Packer {
	packedAt, _ := lru.New[int64, time.Time](rememberedVaults) // fails only for a size below 1
	return &Packer{jobs: jobs, searched: make(chan int64, rememberedVaults), wake: job.NewSignal(), packedAt: packedAt}
}

// Searched notes that someone searched a vault. It never waits.
func (p *Packer) Searched(vault int64) {
	select {
	case p.searched <- vault:
		p.wake.Send()
	default: // the next search will say so again
	}
}

// Schedule is part of job.Job.
func (p *Packer) Schedule() job.Schedule {
	return job.Schedule{Name: "packing", Deadline: longestPacking, Wake: p.wake}
}

// Run packs the next vault that is due.
func (p *Packer) Run(ctx context.Context) (time.Duration, error) {
	for len(p.searched) > 0 {
		vault := <-p.searched
		if at, _ := p.packedAt.Get(vault); time.Since(at) >= restPerVault {
			err := Pack(ctx, p.jobs, vault, PackSize)
			p.packedAt.Add(vault, time.Now())
			p.wake.Send() // for the others
			return 0, err
		}
	}
	return 0, nil
}

type claim struct {
	ID          int64
	After, Last uuid.UUID
}

// Pack puts a vault's signatures in packs of size, wherever it has enough that are in none.
func Pack(ctx context.Context, jobs *pgxpool.Pool, vault int64, size int) error {
	rows, _ := jobs.Query(ctx, `SELECT id, after_id, last_id FROM claim_packs($1, $2)`, vault, size)
	claims, err := pgx.CollectRows(rows, pgx.RowToStructByPos[claim])
	if err != nil || len(claims) == 0 {
		return err
	}
	if err := outlastWriters(ctx, jobs); err != nil {
		return err
	}
	for _, c := range claims {
		if err := c.fill(ctx, jobs, vault); err != nil {
			return err
		}
	}
	return nil
}

// outlastWriters returns when every transaction that has written by now has ended. It holds none of them up.
func outlastWriters(ctx context.Context, jobs *pgxpool.Pool) error {
	var later uint64
	err := jobs.QueryRow(ctx, `SELECT pg_current_xact_id()`).Scan(&later)
	for ended := false; err == nil && !ended; {
		time.Sleep(writersPoll)
		err = jobs.QueryRow(ctx, `SELECT pg_snapshot_xmin(pg_current_snapshot()) > $1`, later).Scan(&ended)
	}
	return err
}

// fill stores nothing if a writer has dropped the claim meanwhile.
func (c claim) fill(ctx context.Context, jobs *pgxpool.Pool, vault int64) error {
	rows, _ := jobs.Query(ctx, `
		SELECT message_id, coalesce(large_signature, signature) FROM message_keys
		WHERE vault_id = $1 AND message_id > $2 AND message_id <= $3 ORDER BY message_id`,
		vault, c.After, c.Last)
	signatures, err := pgx.CollectRows(rows, pgx.RowToStructByPos[search.Signed])
	if err != nil {
		return err
	}
	pack := search.NewPack(signatures)
	_, err = jobs.Exec(ctx, `UPDATE signature_packs SET run_ends = $2, heights = $3, slices = $4 WHERE id = $1`,
		c.ID, pack.RunEnds, pack.Heights, slices.Concat(pack.Slices...))
	return err
}
