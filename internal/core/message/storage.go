package message

import (
	"context"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

// Storage is the bytes that an account has sent and that are still kept, beside its quotas.
type Storage struct {
	Used, Quota                  int
	Attachments, AttachmentQuota int
}

// StorageOf returns what a person's account uses.
func StorageOf(ctx context.Context, me *caller.Caller) (Storage, error) {
	return db.One[Storage](ctx, me.DB, "account", `SELECT * FROM storage_use()`)
}
