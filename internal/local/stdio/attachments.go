package stdio

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/jsonio"
	"parley/internal/refusal"
)

// attach replaces each attachment that is given by path with the id of its upload. It returns
// those ids even if it fails.
func (s *Server) attach(ctx context.Context, args arguments, progress *progress) (uploaded []uuid.UUID, err error) {
	// Like the server, it takes one file alone, and a list that was encoded as a string.
	encoded := args.text("attachments")
	if !strings.HasPrefix(encoded, "[") {
		encoded = "[" + encoded + "]"
	}
	var files []arguments
	if json.Unmarshal([]byte(encoded), &files, jsonio.Lenient) != nil {
		return nil, nil //nolint:nilerr // the server says what is wrong with it
	}
	changed := false
	for i, file := range files {
		if _, has := file["path"]; !has {
			continue
		}
		path := file.text("path")
		changed = true
		if delete(file, "path"); path != "" {
			if len(uploaded) == message.MaxFiles {
				return uploaded, refusal.New(refusal.TooLarge, "A message can have at most %d attachments.", message.MaxFiles).Then("Send the rest in another message.")
			} else if file.text("text")+file.text("base64")+file.text("id") != "" {
				return uploaded, refusal.New(refusal.Invalid, "Attachment %d has a path and other content too.", i+1).Then("Give only one of them.")
			}
			id, err := s.upload(ctx, path, cmp.Or(file.text("name"), filepath.Base(path)), progress)
			if err != nil {
				return uploaded, err
			}
			uploaded = append(uploaded, id)
			file.set("id", id)
		}
	}
	if changed {
		args.set("attachments", files)
	}
	return uploaded, nil
}

// upload is the one place where a file's bytes go to the server.
func (s *Server) upload(ctx context.Context, path, name string, progress *progress) (uuid.UUID, error) {
	remote, err := s.client()
	if err != nil {
		return uuid.Nil, err
	}
	file, err := s.Folder.open(path)
	if err != nil {
		return uuid.Nil, err
	}
	defer file.Close()
	uploaded, err := remote.Upload(ctx, name, file, progress.next("Uploading"))
	if _, isLocal := errors.AsType[*fs.PathError](err); isLocal {
		err = cannotRead(path, err)
	}
	return uploaded.ID, err
}

// discard deletes the uploads that no message took.
func (s *Server) discard(ctx context.Context, ids []uuid.UUID) {
	if len(ids) == 0 {
		return
	}
	if remote, err := s.client(); err == nil {
		remote.Discard(ctx, ids)
	}
}

// download is the one place where a file's bytes come from the server.
func (s *Server) download(ctx context.Context, id string, progress *progress) (io.ReadCloser, error) {
	remote, err := s.client()
	if err != nil {
		return nil, err
	}
	remote = remote.Another()
	defer remote.Close()
	return remote.Download(ctx, id, progress.next("Saving"))
}

// wantsSaving takes save out of the arguments.
func wantsSaving(args arguments) (bool, error) {
	typed := strings.ToLower(args.text("save"))
	delete(args, "save")
	switch typed {
	case "true", "1":
		return true, nil
	case "false", "0", "":
		return false, nil
	}
	return false, refusal.New(refusal.Invalid, `"save" must be true or false.`).Then("Parley chooses the file's name, and returns its path.")
}

// save writes all of an attachment to a file. The result is the server's own, with a path in place of the content.
func (s *Server) save(ctx context.Context, t tool, args arguments, progress *progress) (*sdk.CallToolResult, error) {
	delete(args, "find")
	args.set("offset", -1) // the shortest page that says who sent it
	answered, err := s.forward(ctx, t, args)
	if err != nil {
		return nil, err
	}
	var read struct {
		IsError bool                `json:"isError"`
		Page    *api.AttachmentPage `json:"structuredContent"`
	}
	if err := json.Unmarshal(answered, &read); read.IsError {
		return s.output.standIn(answered), nil
	} else if err != nil || read.Page == nil {
		return nil, cmp.Or(err, errNoResult)
	}
	page := read.Page
	content, err := s.download(ctx, page.ID.String(), progress)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	path, size, err := s.Folder.create(page.ID, page.Untrusted.Name, content)
	if err != nil {
		return nil, err
	}
	result, err := json.Marshal(object{
		"id": page.ID, "message": page.Message, "label": page.Label, "safety_flags": page.SafetyFlags, "type": page.Type,
		"size": size, "path": path, "untrusted": object{"name": page.Untrusted.Name},
	}, jsonio.Stable)
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(result)}}, StructuredContent: jsontext.Value(result)}, err
}
