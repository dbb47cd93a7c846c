package cli_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/testkit/apptest"
)

func TestMCPAnswersABadLineAndGoesOn(t *testing.T) {
	t.Parallel()
	j := newShell(t).prepare("mcp")
	in, err := j.StdinPipe()
	apptest.Must(t, err)
	apptest.Must(t, j.Start())
	for _, line := range []string{`{bad`, `{"id":7}`, ``, `[]`, `{"jsonrpc":"2.0","id":8,"method":"ping"} ` + "\r"} {
		_, err := io.WriteString(in, line+"\n")
		apptest.Must(t, err)
	}
	j.prints(`"id":8`)
	apptest.Must(t, in.Close())
	if got := gjson.Get(j.ends(0), "..#.[id,error.code]").Raw; got != `[[null,-32700],[7,-32600],[null,-32600],[8]]` {
		t.Fatalf("it answered %s", got)
	}
}

func TestJSONKeepsWhatANewerServerAdds(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair)
	long := strings.Repeat("long ", 12000)
	thread := toCoder(app, long, false).Thread.String()
	adding := strings.NewReplacer(`{\"messages\":`, `{\"new\":1,\"messages\":`, `\"untrusted\":{`, `\"new\":2,\"untrusted\":{\"new\":3,`)
	newer := proxyTo(t, app, func(r *http.Response) error {
		body, err := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewBufferString(adding.Replace(string(body))))
		r.Header.Del("Content-Length")
		return err
	})
	s := tokenShell(t, app, "@ana/coder").with("PARLEY_URL=" + newer)
	for _, command := range [][]string{{"inbox"}, {"read", thread}, {"search", "long"}} {
		page := gjson.Parse(s.run(append(command, "--json")...))
		if got := page.Get("[new,messages.0.new,messages.0.untrusted.new,messages.0.truncated]").Raw; got != "[1,2,3]" || page.Get("messages.0.untrusted.body").Str != long {
			t.Errorf("%s kept %s, and a body of %d bytes", command[0], got, len(page.Get("messages.0.untrusted.body").Str))
		}
	}
}
