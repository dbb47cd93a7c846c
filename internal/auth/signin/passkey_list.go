package signin

import (
	"cmp"
	"context"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/plaintext"
)

const (
	maxPasskeyName   = 60
	passkeyNameField = "passkey name"
	passkeyIDField   = "passkey id"
)

// Passkey is one of a person's passkeys.
type Passkey struct {
	ID   int64
	Name string
	// OtherHost is set if it was made while the server had another name, and so no longer works.
	OtherHost string
	CreatedAt time.Time
	LastUsed  *time.Time

	keyID []byte
}

// Passkeys lists the caller's passkeys, oldest first.
func (m *Methods) Passkeys(ctx context.Context, me *caller.Caller) ([]Passkey, error) {
	rows, err := db.Rows[struct {
		ID          int64
		Name, KeyID []byte
		OtherHost   string
		CreatedAt   time.Time
		LastUsed    *time.Time
	}](ctx, me.DB, `
		SELECT id, sealed_name, sealed_key_id, coalesce(nullif(host, $2), ''), created_at, last_used_at
		FROM passkeys WHERE account_id = $1 ORDER BY created_at`, me.Account, m.passkeyHost())
	if err != nil {
		return nil, err
	}
	passkeys := make([]Passkey, len(rows))
	for i, row := range rows {
		name, nameErr := me.OpenText(me.Account, passkeyNameField, row.Name)
		keyID, idErr := me.OpenText(me.Account, passkeyIDField, row.KeyID)
		if err := cmp.Or(nameErr, idErr); err != nil {
			return nil, err
		}
		passkeys[i] = Passkey{row.ID, name, row.OtherHost, row.CreatedAt, row.LastUsed, []byte(keyID)}
	}
	return passkeys, nil
}

func sealPasskeyName(me *caller.Caller, name string) ([]byte, error) {
	name, err := plaintext.Line("name", name, maxPasskeyName)
	return me.SealText(me.Account, passkeyNameField, cmp.Or(name, "Passkey")), err
}

// RenamePasskey changes what the caller's list calls a passkey.
func RenamePasskey(ctx context.Context, me *caller.Caller, id int64, name string) error {
	sealed, err := sealPasskeyName(me, name)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "rename_passkey($1, $2)", id, sealed)
}

// RemovePasskey refuses if it is the caller's last way in.
func (m *Methods) RemovePasskey(ctx context.Context, me *caller.Caller, id int64) error {
	return me.DB.Call(ctx, nil, "remove_passkey($1, $2, $3)", id, m.passkeyHost(), m.issuer())
}
