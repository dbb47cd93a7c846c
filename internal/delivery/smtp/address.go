package smtp

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
)

// rowReader is the database that an outbox notice lends.
type rowReader interface {
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// VerifiedAddress opens an account's email address for a job. It is empty if the account has
// verified none, is suspended or is gone.
func VerifiedAddress(ctx context.Context, jobs rowReader, gate *caller.Gate, accountID int64) (string, error) {
	return openAddress(ctx, jobs, gate, accountID, `
		SELECT a.sealed_email, v.key_version, v.wrapped FROM accounts a JOIN vaults v ON v.account_id = a.id
		WHERE a.id = $1 AND a.sealed_email IS NOT NULL AND a.suspended_at IS NULL`)
}

// FormerAddress opens an address that an account used to have. It is empty if the account is gone.
func FormerAddress(ctx context.Context, jobs rowReader, gate *caller.Gate, accountID int64, sealed []byte) (string, error) {
	return openAddress(ctx, jobs, gate, accountID, `SELECT $2::bytea, key_version, wrapped FROM vaults WHERE account_id = $1`, sealed)
}

func openAddress(ctx context.Context, jobs rowReader, gate *caller.Gate, accountID int64, query string, args ...any) (string, error) {
	keys, sealed := caller.WrappedVault{ID: accountID}, []byte(nil)
	err := jobs.QueryRow(ctx, query, append([]any{accountID}, args...)...).Scan(&sealed, &keys.Version, &keys.Wrapped)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	} else if err != nil {
		return "", err
	}
	vault, err := gate.Unwrap(keys)
	if err != nil {
		return "", err
	}
	address, err := vault.Open(caller.RowID(accountID), caller.EmailField, sealed)
	return string(address), err
}
