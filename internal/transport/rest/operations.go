package rest

import (
	"bytes"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"parley/internal/api"
	"parley/internal/core/message"
	"parley/internal/input/inline"
	"parley/internal/refusal"
)

// serveOperation reads the arguments as a tool's are read, so that both transports accept and refuse the same.
func serveOperation(operation *api.Operation) func(*exchange) error {
	inPath := slices.DeleteFunc(slices.Clone(operation.Params), func(p api.Param) bool { return !isInPath(operation, p) })
	return func(e *exchange) error {
		arguments, call := api.Arguments{}, e.call()
		if operation.Method != http.MethodGet {
			admitted, err := e.transport.Gate.Limits.Admit(e.request, e.me.Account, message.MaxRequestBytes)
			if err != nil {
				return err
			}
			defer admitted.Release()
			body, err := admitted.JSON()
			if err != nil {
				return err
			}
			// The body is JSON whatever its Content-Type, which curl sets to a form's. PowerShell adds a byte order mark.
			body, call.Inline = inline.Extract(bytes.TrimPrefix(body, []byte("\uFEFF")), api.FileContents)
			if inBody, err := api.ParseArguments(body); err != nil {
				return err
			} else if inBody != nil {
				arguments = inBody
			}
		}
		if err := addFromURL(arguments, e.request, inPath); err != nil {
			return err
		}
		result, err := call.Run(e.request.Context(), operation, arguments)
		if err != nil {
			return err
		}
		return e.answer(result)
	}
}

func isInPath(operation *api.Operation, p api.Param) bool {
	return strings.Contains(operation.Path, "{"+p.Name+"}")
}

// addFromURL adds the arguments in a request's query and path.
func addFromURL(arguments api.Arguments, r *http.Request, inPath []api.Param) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return refusal.New(refusal.Invalid, "The query cannot be read.").Then("Percent-encode each value.")
	}
	for _, p := range inPath {
		query.Add(p.Name, r.PathValue(p.Name))
	}
	for name, values := range query {
		for _, value := range values {
			if !utf8.ValidString(value) {
				return refusal.New(refusal.Invalid, "%.40q is not valid UTF-8.", name)
			} else if earlier := arguments[name]; earlier != nil && earlier != any(value) {
				return refusal.New(refusal.Invalid, "%.40q is given twice, with different values.", name).Then("Give it once.")
			}
			arguments[name] = value
		}
	}
	return nil
}
