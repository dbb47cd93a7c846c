// Package transfer takes and sends files over HTTP, the same way for every transport.
package transfer

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/transport/bearer"
)

// MessageIn reads the message that a file's link names, if any. A forwarded file has a name in each.
func MessageIn(link *url.URL) (uuid.UUID, error) {
	if typed := link.Query().Get("message"); typed != "" {
		return message.ParseID("message", typed)
	}
	return uuid.Nil, nil
}

// ServeByID is Serve for an agent, and the upload or attachment that the path's {id} names.
func ServeByID(w *bearer.Response, r *http.Request, me *caller.Caller) error {
	id, err := message.ParseID("attachment", r.PathValue("id"))
	if err != nil {
		return err
	}
	in, err := MessageIn(r.URL)
	if err != nil {
		return err
	}
	opened, err := message.OpenFileIn(r.Context(), me, id, in)
	if err != nil {
		return err
	}
	defer opened.Close()
	w.Vouch()
	return Serve(w, r, opened.Content)
}

// Serve answers with the file, or with the range of it that the request asks for. A browser is let
// to show four kinds of image, and made to save anything else.
//
// If it returns an error, nothing has been written. A later failure breaks the connection, so that
// no client takes a part for the whole.
func Serve(w http.ResponseWriter, r *http.Request, content *file.Content) error {
	contentType, disposition := "application/octet-stream", "attachment"
	if content.IsImage() {
		contentType, disposition = content.Type, "inline"
	}
	if ranges := r.Header.Get("Range"); strings.Contains(ranges, ",") || !strings.HasPrefix(ranges, "bytes=") {
		r.Header.Del("Range") // each of many tiny ranges would cost a fetch
	}
	response := &response{w: w, header: http.Header{
		"Content-Type":                 {contentType},
		"Content-Disposition":          {mime.FormatMediaType(disposition, map[string]string{"filename": content.SavedName()})},
		"Cross-Origin-Resource-Policy": {"same-origin"},
		"Content-Security-Policy":      {"sandbox"},
		"Etag":                         {`"` + content.ID.String() + `"`}, // a file never changes
	}}
	source := &source{ReadSeeker: content}
	http.ServeContent(response, r, "", time.Time{}, source)
	switch {
	case response.status == http.StatusRequestedRangeNotSatisfiable:
		w.Header().Set("Content-Range", fmt.Sprintf("bytes */%d", content.Size))
		return refusal.New(refusal.Invalid, "That is not a range within this file, which has %d bytes.", content.Size).
			Then("If you were resuming and have that many, you have it all.").WithStatus(response.status)
	case response.isRefusal():
		return refusal.New(refusal.Invalid, "If-Match is not this file's ETag.").Then("Leave it out: a file never changes.").WithStatus(response.status)
	case source.err == nil:
		response.begin()
	case response.begun:
		panic(http.ErrAbortHandler)
	}
	return source.err
}

// source keeps the error that http.ServeContent drops.
type source struct {
	io.ReadSeeker
	err error
}

func (s *source) Read(into []byte) (int, error) {
	n, err := s.ReadSeeker.Read(into)
	if err != nil && !errors.Is(err, io.EOF) {
		s.err = err
		return 0, err
	}
	return n, err
}

// response holds the status back until there is a first byte to send.
type response struct {
	w      http.ResponseWriter
	header http.Header
	status int
	begun  bool
}

func (r *response) Header() http.Header { return r.header }

func (r *response) WriteHeader(status int) { r.status = status }

// isRefusal reports whether http.ServeContent is answering with words of its own, which Serve replaces.
func (r *response) isRefusal() bool { return r.status >= http.StatusBadRequest }

func (r *response) Write(data []byte) (int, error) {
	if r.isRefusal() {
		return len(data), nil
	}
	r.begin()
	return r.w.Write(data)
}

func (r *response) begin() {
	if r.begun {
		return
	}
	r.begun = true
	header := r.w.Header()
	for name, values := range r.header {
		if name == "Content-Security-Policy" {
			values = append(header[name], values...)
		}
		header[name] = values
	}
	r.w.WriteHeader(r.status)
}
