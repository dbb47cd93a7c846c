package project

import (
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
)

// Member is a person in a project, or invited to it.
type Member struct {
	Address      string
	Joined       bool
	Since        time.Time
	ByTeamInvite bool
	// HasDirectAccess is set for the caller's contact, or someone whom a grant or an always rule of theirs names.
	HasDirectAccess bool
}

// Members lists a project's people in the order that they joined, and then those invited.
func Members(ctx context.Context, me *caller.Caller, project Project) ([]Member, error) {
	return db.Rows[Member](ctx, me.DB, `
		SELECT address_of(account_id), joined_at IS NOT NULL, coalesce(joined_at, invited_at), by_team_invite,
		       account_id = ANY ((SELECT members_with_direct_access($3))::bigint[])
		FROM project_members WHERE project_id = $1 ORDER BY joined_at, invited_at, address_of(account_id) <> $2, 1`, project.ID, OwnerOf(project.Name), project.Name)
}

// Invite asks a person into one of the caller's projects. Its key is wrapped for them now, while
// someone who holds it is here, and is theirs to use once they accept.
func Invite(ctx context.Context, me *caller.Caller, project, typed string) error {
	person, err := address.Parse(typed)
	if err != nil {
		return err
	}
	var answer struct {
		Needs [2]caller.WrappedVault `json:"needs"` // the project's and the person's
	}
	if err := me.DB.Call(ctx, &answer, "invite_to_project($1, $2, NULL)", project, person.String()); err != nil {
		return err
	}
	keys, err := me.VaultOf(ctx, answer.Needs[0].ID)
	if err != nil {
		return err
	}
	newcomer, err := me.Unwrap(answer.Needs[1])
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "invite_to_project($1, $2, $3)", project, person.String(), newcomer.WrapVault(keys))
}

// Remove takes a person and their agents out of one of the caller's projects, or withdraws their invitation.
func Remove(ctx context.Context, me *caller.Caller, project, person string) error {
	return me.DB.Call(ctx, nil, "remove_from_project($1, $2)", project, person)
}

// RemoveAndEndAccess is Remove, and also ends the caller's contact with them, grants to them and always rules for them.
func RemoveAndEndAccess(ctx context.Context, me *caller.Caller, project, person string) error {
	return me.DB.Call(ctx, nil, "remove_from_project($1, $2, true)", project, person)
}

// Leave takes the caller and their agents out of a project.
func Leave(ctx context.Context, me *caller.Caller, project string) error {
	return me.DB.Call(ctx, nil, "leave_project($1)", project)
}

// Invitation waits for the caller's answer.
type Invitation struct {
	Project      string
	At           time.Time
	ByTeamInvite bool // it comes with an Offer
}

// Invitations lists the caller's oldest 100.
func Invitations(ctx context.Context, me *caller.Caller) ([]Invitation, error) {
	return db.Rows[Invitation](ctx, me.DB, `
		SELECT (SELECT name FROM projects WHERE id = m.project_id), invited_at, by_team_invite
		FROM project_members m WHERE account_id = $1 AND joined_at IS NULL ORDER BY invited_at LIMIT 100`, me.Account)
}

// Answer accepts or declines an invitation.
func Answer(ctx context.Context, me *caller.Caller, project string, accept bool) error {
	return me.DB.Call(ctx, nil, "answer_invitation($1, $2)", project, accept)
}
