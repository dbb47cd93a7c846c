package transfer

import (
	"mime"
	"net/http"
	"strings"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/refusal"
)

// Receive stores a request's body as an upload, under the name in its query.
func Receive(r *http.Request, me *caller.Caller) (api.Attachment, error) {
	// Either would be stored with its wrapping, and nobody would know until a recipient opened it.
	mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if encoding := r.Header.Get("Content-Encoding"); mediaType == "multipart/form-data" || encoding != "" && !strings.EqualFold(encoding, "identity") {
		return api.Attachment{}, refusal.New(refusal.Invalid, "The request's body must be the file itself, and not a form or a compressed copy.").
			Then("With curl, use -X POST -T FILE.")
	}
	f, _, err := file.Upload(r.Context(), me, r.URL.Query().Get("name"), r.Body, r.ContentLength)
	return api.Attachment{ID: f.ID, Name: f.Name, Type: f.Type, Size: f.Size}, err
}
