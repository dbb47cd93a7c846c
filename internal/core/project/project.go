// Package project is shared rooms: their members, their agents' seats and their keys.
//
// A project has keys of its own, which are wrapped for each member. A post is sealed once, under
// those, so it costs the same however many members there are, and a newcomer reads all the history.
package project

import (
	"context"
	"strings"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
)

// Project is one that the caller is in.
type Project struct {
	ID       int64
	Name     string // such as ana/launch
	IsHome   bool
	IsMine   bool
	IsClosed bool
	Members  int
	Seats    int
	ActiveAt *time.Time // of the latest post
}

// IsShareable reports whether the caller can invite people to it.
func (p Project) IsShareable() bool { return p.IsMine && !p.IsHome && !p.IsClosed }

// OwnerOf returns the person who owns the project with this name.
func OwnerOf(name string) string { return "@" + caller.OwnerOf(name) }

const selectProjects = `
	SELECT p.id, p.name, p.is_home, p.owner_id = $1, p.closed_at IS NOT NULL,
	       (SELECT count(*) FROM project_members WHERE project_id = p.id AND joined_at IS NOT NULL),
	       (SELECT count(*) FROM seats WHERE project_id = p.id),
	       (SELECT active_at FROM participants WHERE party_id = p.id AND shelf = 'inbox' ORDER BY active_at DESC LIMIT 1)
	FROM unnest(my_projects()) mine(id), LATERAL (SELECT * FROM projects WHERE id = mine.id OFFSET 0) p`

// List returns the caller's projects by name, then their home project, then those that are closed.
func List(ctx context.Context, me *caller.Caller) ([]Project, error) {
	return db.Rows[Project](ctx, me.DB, selectProjects+` ORDER BY p.closed_at IS NOT NULL, p.is_home, p.name`, me.Account)
}

// Get describes a project that the caller is in, by its name or an earlier one.
func Get(ctx context.Context, me *caller.Caller, name string) (Project, error) {
	return db.One[Project](ctx, me.DB, "project", selectProjects+` WHERE p.id = (SELECT project_at($2))`, me.Account, name)
}

// Shareable names the projects that the caller can invite people to.
func Shareable(ctx context.Context, me *caller.Caller) (names []string, err error) {
	projects, err := List(ctx, me)
	for _, p := range projects {
		if p.IsShareable() {
			names = append(names, p.Name)
		}
	}
	return names, err
}

// handleOf reads a new name. People type a title, such as "Spring launch", or the whole name, so
// spaces become hyphens and their own handle may lead.
func handleOf(me *caller.Caller, typed string) (string, error) {
	typed = strings.TrimPrefix(strings.ToLower(strings.Join(strings.Fields(typed), "-")), "@")
	return address.Handle(strings.TrimPrefix(typed, me.Owner()[1:]+"/"))
}

// Create makes a project that the caller owns, and returns its name.
func Create(ctx context.Context, me *caller.Caller, typed string) (name string, err error) {
	handle, err := handleOf(me, typed)
	if err != nil {
		return "", err
	}
	keys := caller.NewVault()
	err = me.DB.Call(ctx, &name, "create_project($1, $2, $3)", keys.ID, handle, me.Vault.WrapVault(keys))
	return name, err
}
