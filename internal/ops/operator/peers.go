package operator

import (
	"context"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/db"
	"parley/internal/owner/admin"
)

// SetPeer does one of add, block or remove, and returns the server's host.
func SetPeer(ctx context.Context, jobs *pgxpool.Pool, act, typed string) (string, error) {
	scheme, host, err := admin.ReadPeer(typed)
	if err == nil {
		_, err = jobs.Exec(ctx, `SELECT decide_on_peer($1, $2, $3)`, act, host, scheme)
	}
	return host, db.Translate(err)
}

// Peers lists the other servers, as the admin's page does.
func Peers(ctx context.Context, jobs *pgxpool.Pool) (peers []admin.Peer, err error) {
	err = jobs.QueryRow(ctx, `SELECT coalesce(json_agg(r), '[]') FROM peer_report() r`).Scan(&peers)
	return peers, err
}

// ReplaceSigningKey gives the server a new key for its requests to others, on every node at once.
func ReplaceSigningKey(ctx context.Context, jobs *pgxpool.Pool) error {
	_, err := jobs.Exec(ctx, `UPDATE own_server SET key_salt = DEFAULT`)
	return err
}
