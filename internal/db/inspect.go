package db

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// Inspection is what can be learnt of a database without changing it.
type Inspection struct {
	Version         int  // PostgreSQL's major version
	Durable         bool // fsync and full_page_writes are on
	WantsStandby    bool
	SkipsStandby    bool // synchronous_commit is local
	FreeConnections int
	Installed       bool
	// Obstacle is why this binary could not install itself or start, if the account or the rules are the reason.
	Obstacle error

	// The rest is known only if Parley is installed.
	Schema, KnownSchema int64
	Bypasses            bool
	KeyChecks           map[int][]byte
}

// Inspect reads the state of a database in a read-only transaction.
func Inspect(ctx context.Context, url string) (found Inspection, err error) {
	conn, err := ConnectAdmin(ctx, url)
	if err != nil {
		return found, err
	}
	defer conn.Close(context.WithoutCancel(ctx))
	if found.Obstacle = requirePrivileges(ctx, conn); found.Obstacle == nil {
		found.Obstacle = requireUpgradable(ctx, conn)
	}
	err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error { return found.read(ctx, tx) })
	return found, err
}

func (i *Inspection) read(ctx context.Context, tx pgx.Tx) error {
	err := tx.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000,
		       current_setting('fsync')::bool AND current_setting('full_page_writes')::bool,
		       current_setting('synchronous_standby_names') <> '',
		       current_setting('synchronous_commit') = 'local',
		       current_setting('max_connections')::int - (SELECT count(*) FROM pg_stat_activity WHERE datid IS NOT NULL),
		       to_regnamespace('parley_api') IS NOT NULL`).
		Scan(&i.Version, &i.Durable, &i.WantsStandby, &i.SkipsStandby, &i.FreeConnections, &i.Installed)
	if err != nil || !i.Installed {
		return err
	}
	i.KnownSchema = Schema()

	var batch pgx.Batch
	var checks []struct {
		Version int
		Value   []byte
	}
	batch.Queue(`SET LOCAL ROLE parley_owner`)
	batch.Queue(`SELECT max(version_id) FROM migrations`).QueryRow(func(row pgx.Row) error { return row.Scan(&i.Schema) })
	batch.Queue(`SET LOCAL ROLE parley_jobs`)
	QueueRows(&batch, &checks, `SELECT version, check_value FROM key_checks`)
	batch.Queue(`SET LOCAL ROLE parley_serve`)
	batch.Queue(selectBypasses).QueryRow(func(row pgx.Row) error { return row.Scan(&i.Bypasses) })
	err = tx.SendBatch(ctx, &batch).Close()
	i.KeyChecks = map[int][]byte{}
	for _, check := range checks {
		i.KeyChecks[check.Version] = check.Value
	}
	return err
}
