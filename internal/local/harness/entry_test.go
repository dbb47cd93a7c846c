package harness

import (
	"strings"
	"testing"
)

func TestFormattingSurvivesConnectAndUndo(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		harness  Harness
		contents []string
	}{
		{gemini(), []string{
			`{"theme":"dark","big":12345678901234567890}`,
			`{ "a": 1 }`,
			"\ufeff{\r\n\t\"a\": 1 // why\r\n}\r\n",
			"// top\n{\n    \"mcpServers\": {\n        /* mine */ \"a\": {\"url\": \"x\"}, // one\n    },\n}\n",
			"{\n  \"mcpServers\": {\n    // none yet\n  }\n}",
			"{\n  \"hooks\": {\n    \"AfterAgent\": [\n      {\"hooks\": [{\"command\": \"lint\"}]}\n    ]\n  }\n}\n",
		}},
		{codex(), []string{
			"# mine\nmodel = 'x' # why\n",
			"\ufeffmodel = 'x'\r\n\r\n[mcp_servers.other]\r\nargs = [\r\n  # one\r\n  'a',\r\n]\r\n# end\r\n",
			"notes = '''\n[mcp_servers.parley]\nurl = 'x'\n'''\n\n",
		}},
	} {
		for _, content := range c.contents {
			setup := newSetup(t)
			path := write(t, setup.Folder, c.harness.entry.files[0], content)
			apply(t, c.harness.Connect, setup)
			connected := read(path)
			if c.harness.connectionIn(DefaultName, setup.Folder).Session != "api" || len(must(c.harness.Connect(setup)).Changes) > 0 {
				t.Errorf("%q became %q", content, connected)
			}
			if strings.Contains(content, "\r") && strings.Count(connected, "\r\n") != strings.Count(connected, "\n") {
				t.Errorf("mixed line endings in %q", connected)
			}
			if apply(t, c.harness.Disconnect, setup); read(path) != content {
				t.Errorf("%q came back as %q", content, read(path))
			}
		}
	}
}

func TestFilesWithNoSettingsYet(t *testing.T) {
	t.Parallel()
	for _, content := range []string{"", " \n", "\ufeff", "// later", "{} // later", `{"servers": null}`} {
		setup := newSetup(t)
		path := write(t, setup.Folder, ".vscode/mcp.json", content)
		apply(t, vscode().Connect, setup)
		if vscode().connectionIn(DefaultName, setup.Folder).Session != "api" || strings.Contains(content, "later") != strings.Contains(read(path), "// later") {
			t.Errorf("%q became %q", content, read(path))
		}
	}
}

func TestAnEntrysOwnSettingsStayWithItsServer(t *testing.T) {
	t.Parallel()
	for name, content := range map[string]string{
		"cursor": `{"mcpServers": {"parley": {"url": "URL/mcp", "timeout": 77, "headers": {"X-Key": "secret"}}}}`,
		"codex":  "[mcp_servers.\"parley\"] # ours\nurl = 'URL/mcp'\ntimeout = 77\n[mcp_servers.parley.http_headers]\nX-Key = 'secret'\n\n# next\n[other]\na = 1",
	} {
		h, setup := must(Find(name)), newSetup(t)
		setup.Remote = true
		path := write(t, setup.Folder, h.entry.files[0], strings.Replace(content, "URL", server, 1))
		apply(t, h.Connect, setup)
		wantIn(t, read(path), "77", "secret", `"api"`)
		setup.URL = "https://elsewhere.example"
		if apply(t, h.Connect, setup); strings.Contains(read(path), "secret") || !strings.Contains(read(path), "elsewhere") {
			t.Errorf("after changing server:\n%s", read(path))
		}
		if name == "codex" {
			wantIn(t, read(path), "# next\n[other]\na = 1")
		}
	}
}

func TestUndoKeepsWhatWasAddedBesideTheHook(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	path := write(t, setup.Folder, ".gemini/settings.json", `{"hooks": {"AfterAgent": [{"hooks": [ // both
		{"command": "parley hook gemini --session api --url x"}, {"command": "lint"}]}]}}`)
	apply(t, gemini().Disconnect, setup)
	d := must(parseDocument(read(path)))
	if got := encode(d.get(), "", ""); got != `{"hooks":{"AfterAgent":[{"hooks":[{"command":"lint"}]}]}}` {
		t.Errorf("got %s", got)
	}
	wantIn(t, read(path), "// both")
}

func TestThePlanShowsNoNeighbouringKeys(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	write(t, setup.Folder, ".codex/config.toml", "[mcp_servers.other]\nkey = 'secret'\n")
	if shown := must(codex().Connect(setup)).String(); strings.Contains(shown, "secret") {
		t.Error(shown)
	}
}

func TestUndoDeletesAFileLeftWithOnlyItsSchema(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	write(t, setup.Folder, ".opencode/opencode.json", `{"$schema": "x", "mcp": {"parley": {}}}`)
	if apply(t, opencode().Disconnect, setup); len(snapshot(setup.Folder)) != 1 {
		t.Errorf("left %v", snapshot(setup.Folder))
	}
}

func TestANameThatComesTwiceHidesNoHook(t *testing.T) {
	t.Parallel()
	setup := newSetup(t)
	path := write(t, setup.Folder, ".gemini/settings.json", `{"hooks": {"AfterAgent": [{"matcher": 1, "matcher": "\ud83d", "hooks": [
		{"command": "parley hook gemini --session api --url x"}, {"command": "lint"}]}]}}`)
	if apply(t, gemini().Disconnect, setup); strings.Contains(read(path), "parley hook") {
		t.Errorf("after undo:\n%s", read(path))
	}
	wantIn(t, read(path), `"matcher": 1, "matcher": "\ud83d"`, "lint")
}
