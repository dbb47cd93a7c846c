package apptest

import (
	"bytes"
	"encoding/json"
	"strings"

	"parley/internal/api"
	"parley/internal/input/address"
)

// API makes a request to the HTTP API as an agent, or as one session of it, such as "@ana/coder#api".
func (a *App) API(voice, method, path string, args any) Response {
	a.t.Helper()
	var body []byte
	if args != nil {
		var err error
		body, err = json.Marshal(args)
		Must(a.t, err)
	}
	agent, session, _ := strings.Cut(voice, "#")
	return a.Do(method, api.Prefix+path, bytes.NewReader(body), "Authorization", "Bearer "+a.Tokens[agent], address.SessionHeader, session)
}
