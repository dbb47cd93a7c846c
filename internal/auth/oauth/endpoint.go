package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"parley/internal/refusal"
)

// maxBytes bounds a request's body and a metadata document.
const maxBytes = 16 << 10

// failure is a refusal in OAuth's terms.
type failure struct {
	Code        string `json:"error"`
	Description string `json:"error_description"`
	status      int
}

func fail(code, format string, args ...any) *failure {
	return &failure{Code: code, Description: fmt.Sprintf(format, args...), status: http.StatusBadRequest}
}

func (f *failure) Error() string { return f.Description }

// endpoint answers in JSON. Pages of any origin may call it, since it looks at no cookie.
func endpoint(method string, status int, handle func(*http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Access-Control-Allow-Origin", "*")
		header.Set("Allow", method+", OPTIONS")
		if r.Method == http.MethodOptions {
			header.Set("Access-Control-Allow-Methods", method)
			header.Set("Access-Control-Allow-Headers", "Authorization, *")
			header.Set("Access-Control-Max-Age", "7200")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		header.Set("Content-Type", "application/json")
		header.Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, maxBytes)

		var answer any
		var err error = &failure{"invalid_request", "This endpoint takes " + method + ".", http.StatusMethodNotAllowed}
		if r.ContentLength > maxBytes {
			err = &http.MaxBytesError{Limit: maxBytes}
		} else if r.Method == method {
			answer, err = handle(r)
		}
		if err == nil {
			w.WriteHeader(status)
		} else {
			failed := asFailure(r, err)
			if _, _, basic := r.BasicAuth(); basic && failed.status == http.StatusUnauthorized {
				header.Set("WWW-Authenticate", `Basic realm="Parley"`) // OAuth requires the scheme that the client used
			}
			w.WriteHeader(failed.status)
			answer = failed
		}
		_ = json.MarshalWrite(w, answer) // the client may have gone
	}
}

func asFailure(r *http.Request, err error) *failure {
	if failed, ok := errors.AsType[*failure](err); ok {
		return failed
	}
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return &failure{"invalid_request", fmt.Sprintf("The request is larger than the limit of %d KiB.", maxBytes>>10), http.StatusRequestEntityTooLarge}
	}
	refused := refusal.From(r.Context(), err)
	code := "invalid_request"
	if refused.Code == refusal.Unavailable || refused.Code == refusal.RateLimited {
		code = "temporarily_unavailable"
	}
	return &failure{code, refused.Error(), refused.Status()}
}

// readForm reads the body alone, because a secret in a URL ends up in logs.
func readForm(r *http.Request) (url.Values, error) {
	err := r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, err
	} else if err != nil || len(r.PostForm) == 0 {
		return nil, fail("invalid_request", "Send the parameters in the body, as application/x-www-form-urlencoded.")
	}
	return r.PostForm, requireSingle(r.PostForm, "grant_type", "client_id", "code", "code_verifier", "redirect_uri", "refresh_token", "scope", "token")
}

func requireSingle(values url.Values, names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return len(values[name]) > 1 }); i >= 0 {
		return fail("invalid_request", "The request has %s more than once.", names[i])
	}
	return nil
}

func requirePresent(values url.Values, names ...string) error {
	if i := slices.IndexFunc(names, func(name string) bool { return strings.TrimSpace(values.Get(name)) == "" }); i >= 0 {
		return fail("invalid_request", "The request has no %s.", names[i])
	}
	return nil
}
