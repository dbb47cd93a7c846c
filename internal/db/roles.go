package db

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

//go:embed roles.sql
var rolesSQL string

// createRoles makes Parley's roles and its schema, if they are missing.
func createRoles(ctx context.Context, admin *pgx.Conn) error {
	if _, err := admin.Exec(ctx, rolesSQL); err != nil {
		return errors.Join(fmt.Errorf("creating Parley's roles: %w", err), requirePrivileges(ctx, admin))
	}
	return nil
}

// From PostgreSQL 16, CREATEROLE no longer lets an account grant roles that another has made.
const selectPrivileges = `
	SELECT quote_ident(me.rolname), has_database_privilege(current_database(), 'CREATE'),
	       bool_and(r.oid IS NOT NULL OR me.rolsuper OR me.rolcreaterole),
	       array_agg(name) FILTER (WHERE NOT (pg_has_role(r.oid, 'USAGE') OR pg_has_role(r.oid, 'MEMBER WITH ADMIN OPTION')
	                                          OR me.rolcreaterole AND current_setting('server_version_num')::int < 160000))
	FROM unnest('{parley_owner, parley_rules, parley_reader, parley_serve, parley_jobs}'::text[]) name
	LEFT JOIN pg_roles r ON r.rolname = name JOIN pg_roles me ON me.rolname = current_user
	GROUP BY me.rolname`

// requirePrivileges says what the account lacks, if anything, to install or upgrade Parley.
func requirePrivileges(ctx context.Context, admin *pgx.Conn) error {
	var account string
	var makesSchemas, makesRoles bool
	var outOfReach []string
	switch err := admin.QueryRow(ctx, selectPrivileges).Scan(&account, &makesSchemas, &makesRoles, &outOfReach); {
	case err != nil:
		return err
	case len(outOfReach) > 0:
		return fmt.Errorf("another installation on this PostgreSQL server has made Parley's roles, and the account %s may not use them: "+
			"use another server, or have that installation's account run \"GRANT %s TO %[1]s\", after which each account can open the other's database",
			account, strings.Join(outOfReach, ", "))
	case !makesRoles:
		return fmt.Errorf("the database account %s needs CREATEROLE", account)
	case !makesSchemas:
		return fmt.Errorf("the database account %s needs CREATE on the database", account)
	}
	return nil
}
