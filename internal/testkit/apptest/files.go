package apptest

import (
	"bytes"
	"io"

	"github.com/google/uuid"

	"parley/internal/bucket"
	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/ops/filestore"
)

// WithBucket starts another node on the same database, which keeps new files at an s3:// address.
func (a *App) WithBucket(address string, options ...Option) *App {
	a.t.Helper()
	root, err := bucket.Open(address)
	Must(a.t, err)
	node, store := *a, *a.Store
	store.FileStore, err = filestore.Open(a.t.Context(), store.Jobs, root)
	Must(a.t, err)
	store.Files, node.Store = address, &store
	return node.Node(options...)
}

// Upload stores a file as a person or an agent, and returns it ready to attach.
func (a *App) Upload(address, name string, data []byte) message.Upload {
	a.t.Helper()
	uploaded, _, err := file.Upload(a.t.Context(), a.As(address), name, bytes.NewReader(data), int64(len(data)))
	Must(a.t, err)
	return message.Upload{ID: uploaded.ID}
}

// TryDownload reads all of an attachment or an upload.
func (a *App) TryDownload(address string, id uuid.UUID) ([]byte, error) {
	a.t.Helper()
	opened, err := message.OpenFile(a.t.Context(), a.As(address), id)
	if err != nil {
		return nil, err
	}
	defer opened.Close()
	return io.ReadAll(opened)
}

// Download is TryDownload for a file that must open.
func (a *App) Download(address string, id uuid.UUID) []byte {
	a.t.Helper()
	data, err := a.TryDownload(address, id)
	Must(a.t, err)
	return data
}
