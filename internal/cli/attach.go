package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/local/client"
	"parley/internal/refusal"
)

// attachments are the files of --attach. All are opened before anything is typed or uploaded.
type attachments []*os.File

func openAttachments(paths []string) (opened attachments, err error) {
	if len(paths) > message.MaxFiles {
		return nil, refusal.New(refusal.TooLarge, "A message can have at most %d attachments.", message.MaxFiles).Then("Send the rest in another message.")
	}
	for _, path := range paths {
		source, err := openAttachment(path)
		if err != nil {
			opened.close()
			return nil, err
		}
		opened = append(opened, source)
	}
	return opened, nil
}

func openAttachment(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return nil, refusal.New(refusal.Invalid, "%s is a directory.", path).Then("Attach the files in it, or an archive of it.")
	case err == nil && info.Size() > file.MaxBytes:
		return nil, file.TooLarge(path)
	}
	return os.Open(path)
}

func (a attachments) close() {
	for _, source := range a {
		source.Close()
	}
}

// send uploads the files, and calls a tool that sends with their ids.
func (a attachments) send(ctx context.Context, parley *client.Client, tool string, args client.Args) (jsontext.Value, error) {
	var ids []uuid.UUID
	var items []client.Args
	defer func() { parley.Discard(ctx, ids) }()
	for _, source := range a {
		name := filepath.Base(source.Name())
		bar := &transferBar{what: "Uploading " + name}
		uploaded, err := parley.Upload(ctx, name, source, bar.show)
		if bar.close(); err != nil {
			return nil, err
		}
		ids, items = append(ids, uploaded.ID), append(items, client.Args{"id": uploaded.ID})
		args["attachments"] = items
	}
	return parley.CallOnce(ctx, tool, args)
}
