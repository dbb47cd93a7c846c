package e2e_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"parley/e2e/browser"
	"parley/internal/testkit/apptest"
)

// examplesIn returns the code blocks of a page of the manual that are in a language.
func examplesIn(t *testing.T, name, language string) (blocks []string) {
	page, err := os.ReadFile("../docs/" + name)
	apptest.Must(t, err)
	for _, found := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllSubmatch(page, -1) {
		blocks = append(blocks, string(found[1]))
	}
	return blocks
}

// asCoder runs a program in dir, with the variables that docs/api.md asks for.
func asCoder(t *testing.T, app *apptest.App, dir, program string, args ...string) (string, error) {
	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir = dir
	command.Env = []string{"PATH=" + dir + string(filepath.ListSeparator) + os.Getenv("PATH"), "PARLEY_URL=" + app.Address, "PARLEY_TOKEN=" + app.Tokens["@ana/coder"]}
	out, err := command.CombinedOutput()
	return string(out), err
}

func TestAGeneratedClientHoldsAConversation(t *testing.T) {
	t.Parallel()
	source := filepath.Join(browser.RequireNode(t), "e2e", "openapi")
	if _, err := os.Stat(filepath.Join(source, "node_modules")); err != nil && os.Getenv("CI") != "true" {
		t.Skip("needs: npm ci --prefix e2e/openapi")
	}
	app, dir := apptest.Start(t, apptest.Pair), t.TempDir()
	conversation, err := os.ReadFile(filepath.Join(source, "conversation.ts"))
	apptest.Must(t, err)
	for name, content := range map[string]string{
		"package.json": `{"type": "module"}`, "conversation.ts": string(conversation),
		"manual.ts": "declare const process: { env: Record<string, string> };\n" + examplesIn(t, "api.md", "ts")[0],
	} {
		apptest.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	apptest.Must(t, os.Symlink(filepath.Join(source, "node_modules"), filepath.Join(dir, "node_modules")))
	node := func(args ...string) string {
		t.Helper()
		out, err := asCoder(t, app, dir, "node", args...)
		if err != nil {
			t.Fatalf("%s: %v\n%s", args[0], err, out)
		}
		return out
	}
	node("node_modules/.bin/openapi-typescript", app.Address+"/api/v1/openapi.json", "--output", "parley.d.ts")
	node("node_modules/.bin/tsc", "--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2023", "conversation.ts", "manual.ts")

	got := node("conversation.js", app.Address+"/api/v1", app.Tokens["@ana/coder"], app.Tokens["@ben/reviewer"])
	if want := "@ana/coder Review this\n@ben/reviewer Approved +cents -dollars\n403 no_grant\n"; got != want {
		t.Errorf("the client printed %q, want %q", got, want)
	}
	thread := strings.TrimSpace(node("manual.js"))
	if body := app.Call("@ben/reviewer", "read_thread", apptest.Args{"thread": thread}).Get("messages.0.untrusted.body").Str; body != "Hello" {
		t.Errorf("the manual's client sent %q", body)
	}
}

func requireCurlAndJq(t *testing.T) {
	for _, program := range []string{"curl", "jq"} {
		if _, err := exec.LookPath(program); err != nil && os.Getenv("CI") != "true" {
			t.Skip("needs " + program)
		}
	}
}

func TestTheShellExamplesOfTheAPIWorkAsWritten(t *testing.T) {
	t.Parallel()
	requireCurlAndJq(t)
	app, dir := apptest.Start(t, apptest.Pair), t.TempDir()
	apptest.Must(t, os.WriteFile(filepath.Join(dir, "make"), []byte("#!/bin/sh\nseq 500; echo 'FAIL: \"total\" is in €'; exit 2\n"), 0o700))
	examples := examplesIn(t, "api.md", "sh")
	if out, err := asCoder(t, app, dir, "sh", "-ec", examples[0]); err != nil || !strings.Contains(out, `"delivered"`) || !strings.Contains(out, `"messages":[]`) {
		t.Fatalf("%v: %s", err, out)
	}
	if out, err := asCoder(t, app, dir, "sh", "-ec", examples[1]); err == nil || !strings.Contains(out, `"delivered"`) {
		t.Fatalf("the step must send and then fail (%v): %s", err, out)
	}
	log := app.Call("@ben/reviewer", "check_inbox", nil).Get("messages.1.untrusted.attachments.0.id").Str
	found := app.Call("@ben/reviewer", "read_attachment", apptest.Args{"id": log, "find": "fail"})
	if got := found.Get("untrusted.matches.0.text").Str; got != `FAIL: "total" is in €` {
		t.Errorf("the log has %s", found)
	}
}

func TestTheShellExampleOfFilesWorksAsWritten(t *testing.T) {
	t.Parallel()
	requireCurlAndJq(t)
	app, dir, build := apptest.Start(t, apptest.Pair), t.TempDir(), strings.Repeat("\x00\r\n\xff", 1<<20)
	apptest.Must(t, os.WriteFile(filepath.Join(dir, "app.tar"), []byte(build), 0o600))
	out, err := asCoder(t, app, dir, "sh", "-ec", examplesIn(t, "files.md", "sh")[0])
	if copied, _ := os.ReadFile(filepath.Join(dir, "copy.tar")); err != nil || !strings.Contains(out, `"delivered"`) || string(copied) != build {
		t.Errorf("%d bytes came back (%v): %s", len(copied), err, out)
	}
}
