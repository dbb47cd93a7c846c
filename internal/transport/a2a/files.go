package a2a

import (
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/jsonio"
	"parley/internal/transport/transfer"
)

var (
	// fileBytes is where a request has a file's bytes, in either version and binding.
	fileBytes = regexp.MustCompile(`^(/params)?/message/parts/\d+/(raw|file/bytes)$`)
	filePath  = regexp.MustCompile(`^(?:` + api.Prefix + `|/a2a/[^/]+/[^/]+)` + api.FilesPath + `/([^/]+)$`)
)

func (t *Transport) fileURL(agent string, id uuid.UUID) string {
	return t.endpoint(agent) + "/files/" + id.String()
}

// fileAt reads the URL of a file on this server.
func (t *Transport) fileAt(address string) (file message.Upload, isOurs bool) {
	rest, isOurs := strings.CutPrefix(strings.TrimSpace(address), strings.TrimSuffix(t.URL.String(), "/"))
	path, query, _ := strings.Cut(rest, "?")
	found := filePath.FindStringSubmatch(path)
	if !isOurs || found == nil {
		return file, false
	}
	var badID, badMessage error
	file.ID, badID = message.ParseID("attachment", found[1])
	file.Message, badMessage = transfer.MessageIn(&url.URL{RawQuery: query})
	return file, badID == nil && badMessage == nil
}

func (t *Transport) fileHandler(serve func(*exchange, *http.Request) error) func(*exchange, *http.Request) {
	return func(e *exchange, r *http.Request) {
		if err := serve(e, r); err != nil {
			t.turnAway(e, r, err)
		}
	}
}

// sendFile answers the links that stand for large files.
func sendFile(e *exchange, r *http.Request) error {
	return transfer.ServeByID(e.Response, r, e.me)
}

// takeFile is the HTTP API's upload, for a token that was issued for A2A. It adds the URL to put in a part.
func takeFile(e *exchange, r *http.Request) error {
	stored, err := transfer.Receive(r, e.me)
	if err != nil {
		return err
	}
	e.Vouch()
	e.Header().Set("Content-Type", "application/json")
	_ = jsonio.WriteLine(e, struct { // the client may have gone
		api.Attachment
		URL string `json:"url"`
	}{stored, e.transport.fileURL(e.agent, stored.ID)})
	return nil
}
