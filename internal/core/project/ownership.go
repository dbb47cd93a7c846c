package project

import (
	"context"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
)

// Rename changes the handle of one of the caller's projects, and returns its new name.
func Rename(ctx context.Context, me *caller.Caller, project, typed string) (name string, err error) {
	handle, err := handleOf(me, typed)
	if err != nil {
		return "", err
	}
	err = me.DB.Call(ctx, &name, "rename_project($1, $2)", project, handle)
	return name, err
}

// HandOver makes another member the owner, and returns the project's new name.
func HandOver(ctx context.Context, me *caller.Caller, project, typed string) (name string, err error) {
	person, err := address.Parse(typed)
	if err != nil {
		return "", err
	}
	err = me.DB.Call(ctx, &name, "hand_over_project($1, $2)", project, person.String())
	return name, err
}

// Close leaves one of the caller's projects for reading only.
func Close(ctx context.Context, me *caller.Caller, project string) error {
	return me.DB.Call(ctx, nil, "close_project($1)", project)
}

// Reopen lets members post again. It brings back no grant, rule, invitation or task.
func Reopen(ctx context.Context, me *caller.Caller, project string) error {
	return me.DB.Call(ctx, nil, "reopen_project($1)", project)
}

// FormerNames lists the earlier names that lead to a project.
func FormerNames(ctx context.Context, me *caller.Caller, project Project) ([]string, error) {
	return db.Value[[]string](ctx, me.DB, `SELECT ARRAY(SELECT name FROM former_names WHERE project_id = $1 ORDER BY name)`, project.ID)
}

// PresentName gives the name that one of the caller's projects has now, or nothing if none ever had this one.
func PresentName(ctx context.Context, me *caller.Caller, name string) (string, error) {
	if !strings.Contains(name, "/") {
		return "", nil
	}
	return db.Value[string](ctx, me.DB, `SELECT coalesce((SELECT name FROM projects WHERE id = (SELECT project_at($1))), '')`, name)
}

// Bequest is what deleting the caller's account would do to a project that they own.
type Bequest struct {
	Project string
	Heir    string // empty if it would end
}

// Bequests lists one for each of the caller's own projects.
func Bequests(ctx context.Context, me *caller.Caller) ([]Bequest, error) {
	return db.Rows[Bequest](ctx, me.DB, `SELECT * FROM project_heirs()`)
}
