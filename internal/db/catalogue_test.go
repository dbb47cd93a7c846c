package db_test

import (
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/internal/db"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	ourRelations = `pg_class c WHERE relnamespace::regnamespace::text LIKE 'parley%' AND relkind IN ('r', 'p', 'v', 'm', 'f')`
	ourFunctions = `pg_proc p WHERE pronamespace::regnamespace::text LIKE 'parley%'`
)

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	apptest.Must(t, err)
	t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func column(t *testing.T, conn *pgx.Conn, sql string) []string {
	t.Helper()
	rows, _ := conn.Query(t.Context(), sql)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	apptest.Must(t, err)
	return values
}

func TestCatalogue(t *testing.T) {
	t.Parallel()
	conn := connect(t, apptest.NewStore(t).AdminURL)
	relations, functions := `SELECT c.oid::regclass::text FROM `+ourRelations, `SELECT p.oid::regproc::text FROM `+ourFunctions
	if len(column(t, conn, relations)) < 20 || len(column(t, conn, functions)) < 50 {
		t.Fatal("the catalogue queries miss Parley's schemas")
	}
	for fault, sql := range map[string]string{
		"has no row-level security":    relations + ` AND relkind <> 'v' AND NOT relrowsecurity`,
		"is not owned by parley_owner": relations + ` AND relkind <> 'v' AND relowner <> 'parley_owner'::regrole`,
		"can be written by the serving role": relations + ` AND relowner <> 'parley_reader'::regrole AND (
			has_table_privilege('parley_serve', c.oid, 'DELETE, TRUNCATE, TRIGGER') OR
			has_any_column_privilege('parley_serve', c.oid, 'INSERT, UPDATE, REFERENCES'))`,
		"is a view that reads past the policies": relations + ` AND relkind = 'v' AND relowner <> 'parley_reader'::regrole
			AND has_any_column_privilege('parley_serve', c.oid, 'SELECT') AND ('security_invoker=true' = ANY (reloptions)) IS NOT TRUE`,
		"is open to PUBLIC":            relations + ` AND has_any_column_privilege('public', c.oid, 'SELECT, INSERT, UPDATE')`,
		"can be run by PUBLIC":         functions + ` AND has_function_privilege('public', p.oid, 'EXECUTE')`,
		"is not owned by parley_rules": functions + ` AND proowner <> 'parley_rules'::regrole`,
		"has no pinned search_path": functions + ` AND prosecdef
			AND ('search_path=parley, parley_api, parley_private, pg_temp' = ANY (proconfig)) IS NOT TRUE`,
		"is private, yet the serving role can run it": functions + ` AND pronamespace <> 'parley_api'::regnamespace
			AND has_function_privilege('parley_serve', p.oid, 'EXECUTE')`,
		"has a policy that ignores who is asking": `SELECT tablename::text FROM pg_policies
			WHERE NOT roles <@ '{parley_rules, parley_jobs}' AND (cmd <> 'SELECT' OR qual !~ 'my_\w+\(|EXISTS')`,
		"is a schema where the serving role can create": `SELECT nspname::text FROM pg_namespace
			WHERE nspname LIKE 'parley%' AND has_schema_privilege('parley_serve', oid, 'CREATE')`,
		"is within the serving role's reach": `SELECT 'parley_private' WHERE has_schema_privilege('parley_serve', 'parley_private', 'USAGE')`,
		"is a role with special powers": `SELECT rolname::text FROM pg_roles WHERE rolname LIKE 'parley\_%'
			AND (rolsuper OR rolbypassrls OR rolcreaterole OR rolcanlogin AND rolname <> 'parley_serve')`,
		"is a secret's hash that the serving role can read": `SELECT attrelid::regclass || '.' || attname FROM pg_attribute
			WHERE attrelid IN (SELECT c.oid FROM ` + ourRelations + `) AND attname IN ('hash', 'verifier')
			AND has_column_privilege('parley_serve', attrelid, attnum, 'SELECT')`,
	} {
		for _, name := range column(t, conn, sql) {
			t.Errorf("%s %s", name, fault)
		}
	}
}

// Roles belong to the whole cluster, so this runs before the parallel tests.
func TestRefusesToServeUnderARoleThatBypassesPolicies(t *testing.T) {
	store := apptest.NewStore(t)
	admin := connect(t, store.AdminURL)
	for give, takeBack := range map[string]string{
		"ALTER ROLE parley_serve BYPASSRLS":  "ALTER ROLE parley_serve NOBYPASSRLS",
		"ALTER ROLE parley_serve SUPERUSER":  "ALTER ROLE parley_serve NOSUPERUSER",
		"GRANT parley_owner TO parley_serve": "REVOKE parley_owner FROM parley_serve",
		"GRANT parley_jobs TO parley_reader": "REVOKE parley_jobs FROM parley_reader",

		"ALTER ROLE parley_serve CREATEROLE":              "ALTER ROLE parley_serve NOCREATEROLE",
		"ALTER ROLE parley_serve REPLICATION":             "ALTER ROLE parley_serve NOREPLICATION",
		"GRANT pg_read_server_files TO parley_serve":      "REVOKE pg_read_server_files FROM parley_serve",
		"GRANT pg_write_server_files TO parley_serve":     "REVOKE pg_write_server_files FROM parley_serve",
		"GRANT pg_execute_server_program TO parley_serve": "REVOKE pg_execute_server_program FROM parley_serve",
	} {
		_, err := admin.Exec(t.Context(), give)
		apptest.Must(t, err)
		if _, err := db.Open(t.Context(), store.ServingURL, db.Limits{}); !errors.Is(err, db.ErrBypassesPolicies) {
			t.Errorf("after %s, Open gave %v", give, err)
		}
		_, err = admin.Exec(t.Context(), takeBack)
		apptest.Must(t, err)
	}

	// A superuser's URL still serves as parley_serve.
	database, err := db.Open(t.Context(), store.AdminURL, db.Limits{})
	apptest.Must(t, err)
	defer database.Close()
	if role, err := db.Value[string](t.Context(), database.Anonymous(), `SELECT current_user::text`); role != "parley_serve" {
		t.Fatalf("serving as %q (%v)", role, err)
	}
}
