package mcp

import (
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"parley/internal/jsonio"
)

const longestErrorChars = 300

// rpcErrors turns the SDK's plain-text answers to a bad request into JSON-RPC errors, which clients can read.
type rpcErrors struct {
	*exchange
	body   []byte // the request's
	status int    // of the plain-text error that is about to be written
}

func (w *rpcErrors) WriteHeader(status int) {
	if status >= http.StatusBadRequest && strings.HasPrefix(w.Header().Get("Content-Type"), "text/plain") {
		w.status = status
	} else {
		w.Response.WriteHeader(status)
	}
}

func (w *rpcErrors) Write(data []byte) (int, error) {
	if w.status == 0 {
		if w.badHeader.Load() {
			w.Response.WriteHeader(http.StatusBadRequest)
		}
		return w.Response.Write(data)
	}
	var request struct {
		ID jsontext.Value `json:"id"`
	}
	if json.Unmarshal(w.body, &request, jsonio.Lenient) != nil || request.ID.Kind() != '"' && request.ID.Kind() != '0' {
		request.ID = nil
	}
	text := []rune(strings.TrimSpace(string(data)))
	failure := jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: string(text[:min(len(text), longestErrorChars)])}
	switch {
	case w.status != http.StatusBadRequest:
	case !jsontext.Value(w.body).IsValid(jsonio.Lenient):
		failure.Code, failure.Message = jsonrpc.CodeParseError, "The request is not valid JSON."
	case strings.HasPrefix(failure.Message, "JSON RPC not handled"):
		if failure.Code = jsonrpc.CodeMethodNotFound; request.ID != nil {
			w.status = http.StatusOK // clients of the older revisions read no other answer's body
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Response.WriteHeader(w.status)
	return len(data), json.MarshalWrite(w.Response, struct {
		Version string         `json:"jsonrpc"`
		ID      jsontext.Value `json:"id"`
		Error   jsonrpc.Error  `json:"error"`
	}{"2.0", request.ID, failure}, jsonio.Lenient)
}
