package operator

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// Ciphertext is the format byte 1, then at least a nonce and a tag. The chance that those 28 random
// bytes are all printable is about 3 in a million million. A file's chunk starts with a space and a NUL.
const looksUnsealed = `CASE WHEN octet_length(%[1]s) < 29 THEN true
	WHEN substring(%[1]s FOR 2) = '\x2000' THEN false
	ELSE substring(%[1]s FOR 1) <> '\x01' OR encode(substring(%[1]s FROM 2 FOR 28), 'hex') ~ '^([2-7].|0[9ad])*$' END`

// Unsealed looks at every value in every column that should hold ciphertext, and counts by column
// those that do not.
func Unsealed(ctx context.Context, jobs *pgxpool.Pool) (map[string]int64, error) {
	rows, _ := jobs.Query(ctx, `
		SELECT c.oid::regclass::text, quote_ident(attname) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE relnamespace = 'parley'::regnamespace AND relkind = 'r' AND atttypid = 'bytea'::regtype AND attname ~ '^(sealed|wrapped)'`)
	columns, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Table, Name string }])
	found := map[string]int64{}
	for _, column := range columns {
		var count int64
		if err := jobs.QueryRow(ctx, fmt.Sprintf(`SELECT count(*) FROM %[2]s WHERE `+looksUnsealed, column.Name, column.Table)).Scan(&count); err != nil {
			return nil, err
		}
		if count > 0 {
			found[column.Table+"."+column.Name] = count
		}
	}
	return found, err
}
