package task

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/outbox"
	"parley/internal/jsonio"
	"parley/internal/keyring"
)

// PushKind is the kind of the outbox's rows that report a task's steps.
const PushKind = "task_push"

const pushField = "task push"

// Push is somewhere to report a task's steps. All of it is sealed.
type Push struct {
	Name, URL           string
	Token               string
	Scheme, Credentials string // for the Authorization header
	Version             string // of A2A
}

func pushHash(me *caller.Caller, id uuid.UUID, name string) []byte {
	return me.Vault.Fingerprint(pushField, id[:], []byte(name))
}

// SetPush adds a push to a task, or replaces the caller's of the same name.
func SetPush(ctx context.Context, me *caller.Caller, id uuid.UUID, push Push) error {
	plain, err := json.Marshal(push, jsonio.Stable)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "set_task_push($1, $2, $3)", id, pushHash(me, id, push.Name), me.Vault.Seal(id[:], pushField, plain))
}

// CheckPush refuses what SetPush would for lack of room. id is uuid.Nil for a task that is yet to open.
func CheckPush(ctx context.Context, me *caller.Caller, id uuid.UUID, push Push) error {
	return me.DB.Call(ctx, nil, "check_task_push($1, $2)", db.Null(id), pushHash(me, id, push.Name))
}

// DeletePush removes the caller's push of this name, if there is one.
func DeletePush(ctx context.Context, me *caller.Caller, id uuid.UUID, name string) error {
	return me.DB.Call(ctx, nil, "delete_task_push($1, $2)", id, pushHash(me, id, name))
}

// Pushes lists the caller's pushes on a task.
func Pushes(ctx context.Context, me *caller.Caller, id uuid.UUID) ([]Push, error) {
	sealed, err := db.Value[[][]byte](ctx, me.DB, `SELECT ARRAY(SELECT sealed FROM task_pushes WHERE task_id = $1 AND party_id = $2 ORDER BY id)`, id, me.Party)
	pushes := make([]Push, len(sealed))
	for i := 0; i < len(sealed) && err == nil; i++ {
		pushes[i], err = openPush(me.Vault, id, sealed[i])
	}
	return pushes, err
}

func openPush(vault *keyring.Vault, id uuid.UUID, sealed []byte) (Push, error) {
	return keyring.JSON[Push](vault.Open(id[:], pushField, sealed))
}

// PushSender passes each step to post, as a task that has only its ids, state and time. It drops
// the step if the connection that asked for it no longer counts.
func PushSender(gate *caller.Gate, post func(context.Context, Push, Task) error) outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		var t Task
		if err := json.Unmarshal(notice.Payload, &t); err != nil {
			return err
		}
		var sealed []byte
		row := notice.DB.QueryRow(ctx, `
			SELECT p.sealed, v.account_id, v.key_version, v.wrapped FROM task_pushes p
			JOIN credentials c ON c.id = p.credential_id JOIN vaults v ON v.account_id = c.account_id
			WHERE p.id = $1 AND still_counts(c.id)`, notice.Target)
		vault, err := gate.ScanVault(row, &sealed)
		if vault == nil {
			return err
		}
		push, err := openPush(vault, t.ID, sealed)
		if err != nil {
			return err
		}
		return post(ctx, push, t)
	}
}
