package e2e_test

import (
	"io"
	"net/http"
	"net/netip"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestJavaScriptAgentCompletesATaskFromAnMCPAgent(t *testing.T) {
	t.Parallel()
	const credential = "the-services-own-token"
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) { s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} })
	service := startClient(t, "agent.mjs", credential)
	url := service.line()

	ana := talkAs(t, app, "@ana", "/agents")
	ana.ExpectStatus(http.StatusUnprocessableEntity)
	ana.Click("Add an outside A2A agent")
	ana.Fill("Outside agent's name", "schemas")
	ana.Fill("A2A URL", url)
	ana.Fill("Credential", "a-wrong-token")
	ana.Click("Add outside agent")
	ana.See("It did not accept the credential (HTTP 401).")
	ana.Shots("outside-new")
	ana.Fill("Credential", credential)
	ana.Click("Add outside agent")
	ana.See("Answering.")
	ana.Shots("outside-agent")
	if strings.Contains(app.Get("@ana", "/agents/schemas").Body, credential) {
		t.Fatal("the page has the credential")
	}

	opened := app.Call("@ana/coder", "post_message", apptest.Args{"to": "@ana/schemas", "body": "Review the schema", "task": true})
	hears := func(body, state string) (m gjson.Result) {
		t.Helper()
		m = app.Call("@ana/coder", "check_inbox", apptest.Args{"wait_seconds": 45}).Get("messages.0")
		if m.Get("untrusted.body").Str != body || m.Get("task_state").Str != state || !m.Get("label.outside").Bool() || m.Get("label.author").Str != "@ana/schemas" {
			t.Fatalf("the agent heard %s", m)
		}
		return m
	}
	question := hears("Which table?", "input-required")
	app.Call("@ana/coder", "post_message", apptest.Args{"reply_to": question.Get("id").Str, "body": "orders"})
	file := hears("The table orders is fine.", "completed").Get("untrusted.attachments.0.id").Str
	if read := app.Call("@ana/coder", "read_attachment", apptest.Args{"id": file}); !strings.Contains(read.Raw, "total is in cents") {
		t.Fatalf("the artifact's file is %s", read)
	}
	ana.Go("/threads/" + opened.Get("thread").Str)
	ana.See("Outside service")
	ana.Shots("outside-thread")

	apptest.Must(t, service.input.(io.Closer).Close())
	if got := [2]string{service.line(), service.line()}; got != [2]string{"started: Review the schema", "sends: 2"} {
		t.Fatalf("the service printed %q", got)
	}
	apptest.Must(t, service.process.Wait())
	ana.Go("/agents/schemas")
	ana.Click("Check now")
	ana.See("It cannot be reached.")
	ana.Shots("outside-failing")
}
