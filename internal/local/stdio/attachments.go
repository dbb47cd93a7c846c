package stdio

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"path/filepath"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/refusal"
)

// attach replaces each attachment that is given by path with one that the server takes.
func (s *Server) attach(args arguments) error {
	// Like the server, it takes one file alone, and a list that was encoded as a string.
	list := args.get("attachments")
	encoded := strings.TrimSpace(list.String())
	if !strings.HasPrefix(encoded, "[") {
		encoded = "[" + encoded + "]"
	}
	var files []arguments
	if json.Unmarshal([]byte(encoded), &files) != nil {
		return nil //nolint:nilerr // the server says what is wrong with it
	}
	read, changed := 0, false
	for i, file := range files {
		if _, has := file["path"]; !has {
			continue
		}
		path := file.text("path")
		changed = true
		if delete(file, "path"); path != "" {
			if read++; read > message.MaxFiles {
				return refusal.New(refusal.TooLarge, "A message can have at most %d attachments.", message.MaxFiles).Then("Send the rest in another message.")
			} else if file.text("text")+file.text("base64")+file.text("id") != "" {
				return refusal.New(refusal.Invalid, "Attachment %d has a path and other content too.", i+1).Then("Give only one of them.")
			} else if err := s.upload(path, file); err != nil {
				return err
			}
		}
	}
	if changed {
		args.set("attachments", files)
	}
	return nil
}

// upload is the one place where a file's bytes go to the server.
func (s *Server) upload(path string, attachment arguments) error {
	file, err := s.Folder.open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, message.MaxFileBytes+1))
	if err != nil {
		return cannotRead(path, err)
	} else if len(content) > message.MaxFileBytes {
		return refusal.New(refusal.TooLarge, "%.200q is larger than the limit of %d MiB.", path, message.MaxFileBytes>>20).Then("Split or compress it.")
	}
	if attachment.text("name") == "" {
		attachment.set("name", filepath.Base(path))
	}
	delete(attachment, "text")
	attachment.set("base64", content)
	return nil
}

// download is the one place where a file's bytes come from the server.
func (s *Server) download(ctx context.Context, id string) (io.Reader, error) {
	remote, err := s.client()
	if err != nil {
		return nil, err
	}
	remote = remote.Another()
	defer remote.Close()
	content, err := remote.Download(ctx, id)
	return bytes.NewReader(content), err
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
func (s *Server) save(ctx context.Context, t tool, args arguments) (*sdk.CallToolResult, error) {
	delete(args, "find")
	args.set("offset", -1) // the shortest page that says who sent it
	answered, err := s.forward(ctx, t, args)
	if err != nil {
		return nil, err
	} else if gjson.GetBytes(answered, "isError").Bool() {
		return s.output.standIn(answered), nil
	}
	var page api.AttachmentPage
	if err := json.Unmarshal([]byte(gjson.GetBytes(answered, "structuredContent").Raw), &page); err != nil {
		return nil, err
	}
	content, err := s.download(ctx, page.ID.String())
	if err != nil {
		return nil, err
	}
	path, size, err := s.Folder.create(page.ID, page.Untrusted.Name, content)
	if err != nil {
		return nil, err
	}
	result, err := json.Marshal(object{
		"id": page.ID, "message": page.Message, "label": page.Label, "safety_flags": page.SafetyFlags, "type": page.Type,
		"size": size, "path": path, "untrusted": object{"name": page.Untrusted.Name},
	})
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: string(result)}}, StructuredContent: json.RawMessage(result)}, err
}
