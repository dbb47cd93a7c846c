package a2a

import (
	"mime"
	"net/http"
	"strings"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/jsonio"
	"parley/internal/refusal"
)

const rpcContentTypeNotSupported = -32005

// hasWrongType lets JSON through under any type, since curl -d calls it a form.
func hasWrongType(r *http.Request, body []byte) bool {
	named, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return len(body) > 0 && named != "" && !strings.HasSuffix(named, "json") && !jsontext.Value(body).IsValid(jsonio.Lenient)
}

// refuseContentType answers before the SDK can, which would call it a parse error.
func refuseContentType(w http.ResponseWriter, r *http.Request) {
	failed := as(sdk.ErrUnsupportedContentType, refusal.New(refusal.Invalid, "The body is not JSON.").Then("Send it as application/json."))
	details := []any{failed.ErrorInfo()}
	status, body := http.StatusOK, map[string]any{"jsonrpc": "2.0", "id": nil,
		"error": map[string]any{"code": rpcContentTypeNotSupported, "message": failed.Message, "data": details}}
	if r.URL.Path != "/" {
		status = http.StatusBadRequest
		body = map[string]any{"error": map[string]any{"code": status, "status": "INVALID_ARGUMENT", "message": failed.Message, "details": details}}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = jsonio.WriteLine(w, body) // the client may have gone
}
