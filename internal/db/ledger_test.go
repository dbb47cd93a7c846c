package db_test

import (
	"testing"

	"parley/internal/testkit/apptest"
)

func TestEveryTableIsInTheLedgerOrLeftOutOnPurpose(t *testing.T) {
	t.Parallel()
	conn := connect(t, apptest.NewStore(t).AdminURL)
	_, err := conn.Exec(t.Context(), `CREATE TABLE parley.unclassed ()`)
	apptest.Must(t, err)
	noticed := false
	for _, name := range column(t, conn, `
		SELECT name FROM (SELECT name FROM parley_private.ledger_tables() UNION ALL SELECT parley_private.tables_outside_ledger()) classed
		FULL JOIN (SELECT tablename::text AS name FROM pg_tables WHERE schemaname = 'parley') present USING (name)
		GROUP BY name HAVING count(classed.name) <> 1 OR count(present.name) <> 1`) {
		if name == "unclassed" {
			noticed = true
		} else {
			t.Errorf("%s must be a table, and in just one list in rules/retention/ledger.sql: in ledger_tables() if a change to it can take access away", name)
		}
	}
	if !noticed {
		t.Error("a new table goes unnoticed")
	}
}
