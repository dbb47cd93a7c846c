package agent

import (
	"context"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/address"
)

// Grant is an owner's yes: this agent may write to that account.
type Grant struct {
	Kind    string // person, project, company, replies or thread
	Person  string
	Project string // whose members it covers
	Thread  uuid.UUID
	Review  bool
}

// SaveGrant adds a grant, or changes its mode. exists, if set, is whether the owner was shown one. If they were wrong, it
// refuses, so that adding never switches Review off and switching never brings back a removed grant.
func SaveGrant(ctx context.Context, me *caller.Caller, agent string, g Grant, exists *bool) error {
	var named string
	switch g.Kind {
	case "person":
		person, err := me.Introduce(ctx, g.Person)
		if err != nil {
			return err
		}
		named = person
	case "project":
		var err error
		if named, err = address.ParseProject(g.Project); err != nil {
			return err
		}
	}
	return me.DB.Call(ctx, nil, "set_grant($1, $2, $3, $4, $5, $6)", agent, g.Kind, named, db.Null(g.Thread), g.Review, exists)
}

// RemoveGrant takes back the grant with this target, which is its key among the agent's grants.
func RemoveGrant(ctx context.Context, me *caller.Caller, agent, target string) error {
	return me.DB.Call(ctx, nil, "remove_grant($1, $2)", agent, target)
}
