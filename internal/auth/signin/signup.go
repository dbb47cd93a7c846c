package signin

import (
	"context"
	"fmt"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/keyring"
)

// Invite is what an invite code lets its holder join.
type Invite struct {
	MakesAdmin bool
	Project    string // set for a team invite
}

type inviteRow struct {
	Invite
	ProjectID  int64
	ProjectKey []byte
	caller.WrappedVault
}

func lookUpInvite(ctx context.Context, gate *caller.Gate, code string) (inviteRow, error) {
	return db.One[inviteRow](ctx, gate.DB.Anonymous(), "invite", `
		SELECT makes_admin, coalesce(project, ''), coalesce(project_id, 0), project_key,
		       coalesce(owner_id, 0), coalesce(key_version, 0), owner_key
		FROM invite_details($1)`, secret.Proof(code))
}

// CheckInvite describes an invite code, or says why it cannot be used.
func CheckInvite(ctx context.Context, gate *caller.Gate, code string) (Invite, error) {
	row, err := lookUpInvite(ctx, gate, code)
	return row.Invite, err
}

// Up spends an invite on a new account, and returns the cookie of its first browser session.
// A team invite also leaves the newcomer invited to the project.
func Up(ctx context.Context, gate *caller.Gate, code, handle, password string) (cookie string, err error) {
	return up(ctx, gate, code, handle, func() (way firstWay, err error) {
		way.Password, err = NewPassword(ctx, password)
		return way, err
	})
}

// firstWay is a new account's password, or else who it is at a provider.
type firstWay struct {
	Password
	issuer  string
	subject []byte
}

// up calls makeWay only for a good invite, since hashing a password is costly.
func up(ctx context.Context, gate *caller.Gate, code, handle string, makeWay func() (firstWay, error)) (cookie string, err error) {
	invite, err := lookUpInvite(ctx, gate, code)
	if err != nil {
		return "", err
	}
	if handle, err = address.PersonHandle(handle); err != nil {
		return "", err
	}
	way, err := makeWay()
	if err != nil {
		return "", err
	}
	keys := gate.MakeAccountKeys()
	projectKey, err := invite.rewrapFor(gate, keys.Vault)
	if err != nil {
		return "", err
	}
	return Browser{}.open(ctx, gate, "sign_up($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14)",
		secret.Proof(code), keys.Wrapped.ID, handle, keys.Wrapped.Version, keys.Wrapped.Wrapped, keys.HomeID, keys.HomeKey,
		projectKey, way.Recipe, way.Derived, db.Null(way.issuer), way.subject)
}

func (i inviteRow) rewrapFor(gate *caller.Gate, newcomer *keyring.Vault) ([]byte, error) {
	if i.ProjectID == 0 {
		return nil, nil
	}
	owner, err := gate.Unwrap(i.WrappedVault)
	if err != nil {
		return nil, err
	}
	project, err := owner.UnwrapVault(i.ProjectID, i.ProjectKey)
	if err != nil {
		return nil, fmt.Errorf("unwrapping a project's keys: %w", err)
	}
	return newcomer.WrapVault(project), nil
}
