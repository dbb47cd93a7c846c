package cli_test

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"parley/internal/ops/cast"
	"parley/internal/ops/localdb"
	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
	"parley/internal/transport/web"
)

func seedPair(t *testing.T, location ...string) (credentials cast.Credentials) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "cast.json")
	apptest.Must(t, os.WriteFile(file, []byte(apptest.Pair), 0o600))
	apptest.Must(t, json.Unmarshal([]byte(apptest.Run(t, append([]string{"seed", file}, location...)...)), &credentials))
	return credentials
}

// postOnce returns the response's status and body, or 0 if the server did not answer in full.
func postOnce(t *testing.T, address, body string, header http.Header) (int, string) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, address, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	request.Header, request.Close = header, true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	if err != nil {
		return 0, err.Error()
	}
	return response.StatusCode, string(read)
}

// useTool returns a tool's structured result, which does not exist if the call failed.
func useTool(t *testing.T, server, token, tool string, args apptest.Args) gjson.Result {
	call, _ := json.Marshal(apptest.Args{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": apptest.Args{"name": tool, "arguments": args}})
	_, body := postOnce(t, server+"/mcp", string(call), http.Header{
		"Authorization": {"Bearer " + token}, "Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
	})
	return gjson.Get(body, "result.structuredContent")
}

func TestNothingIsLostOrDoubledAcrossAKill(t *testing.T) {
	t.Parallel()
	const senders, each = 16, 20
	data := pgtest.Dir(t)
	tokens := seedPair(t, "--data", data).Tokens
	parley := apptest.Serve(t, "serve", "--data", data)
	var address atomic.Value
	address.Store(parley.Address)
	deadline := time.Now().Add(3 * apptest.Patience)
	persist := func(agent, tool string, args apptest.Args) (result gjson.Result) {
		for retry := time.Tick(50 * time.Millisecond); time.Now().Before(deadline) && t.Context().Err() == nil; <-retry {
			if result = useTool(t, address.Load().(string), tokens[agent], tool, args); result.Exists() {
				break
			}
		}
		return result
	}

	var acknowledged sync.Map // body to id
	var count atomic.Int64
	var work sync.WaitGroup
	for sender := range senders {
		work.Go(func() {
			// The accounts differ so that nothing but the reader's mailbox orders the commits.
			from := []string{"@ana/coder", "@ben/reviewer"}[sender%2]
			for i := range each {
				body := fmt.Sprint("message ", sender, " ", i)
				sent := persist(from, "post_message", apptest.Args{"to": "@ben/reviewer", "body": body, "key": body})
				acknowledged.Store(body, sent.Get("id").Str)
				count.Add(1)
			}
		})
	}
	seen := map[string][]string{}
	work.Go(func() {
		for cursor, finished := "", false; !finished && time.Now().Before(deadline); {
			allSent := count.Load() == senders*each
			page := persist("@ben/reviewer", "check_inbox", apptest.Args{"after": cursor, "wait_seconds": 1})
			for _, m := range page.Get("messages").Array() {
				seen[m.Get("untrusted.body").Str] = append(seen[m.Get("untrusted.body").Str], m.Get("id").Str)
			}
			cursor, finished = page.Get("cursor").Str, allSent && !page.Get("more").Bool()
		}
	})

	apptest.Until(t, "a third are sent", func() bool { return count.Load() > senders*each/3 })
	address.Store("") // so that no retry goes to whoever gets the port next
	_ = parley.End(os.Kill)
	if count.Load() == senders*each {
		t.Error("the kill came after the last send")
	}
	address.Store(apptest.Serve(t, "serve", "--data", data).Address)
	work.Wait()

	for body, id := range acknowledged.Range {
		if ids := seen[body.(string)]; len(ids) != 1 || ids[0] != id {
			t.Errorf("%s was acknowledged as %q and read as %v", body, id, ids)
		}
	}
}

func TestNoContentOrSecretIsKeptInTheClear(t *testing.T) {
	t.Parallel()
	data := pgtest.Dir(t)
	credentials := seedPair(t, "--data", data)
	parley := apptest.Serve(t, "serve", "--data", data)
	invite := strings.TrimSpace(apptest.Run(t, "invite", "--data", data))
	secrets := map[string]string{
		"subject": "quokkasubject", "body": "wombatparagraph", "file name": "numbatfilename", "file": "echidnacontents",
		"session name": "bilbysession", "retry key": "dingoretrykey", "search word": "platypusquery", "refused body": "cassowaryrefused",
		"chosen password": "kookaburrapassword", "invite code": invite, "seeded password": credentials.Passwords["@ana"],
		"token": credentials.Tokens["@ana/coder"],
	}

	coder, reviewer := credentials.Tokens["@ana/coder"], credentials.Tokens["@ben/reviewer"]
	sent := useTool(t, parley.Address, coder, "post_message", apptest.Args{
		"to": "@ben/reviewer", "subject": secrets["subject"], "body": secrets["body"] + " " + secrets["search word"], "key": secrets["retry key"],
		"session": secrets["session name"], "attachments": apptest.Args{"name": secrets["file name"], "text": secrets["file"]},
	})
	useTool(t, parley.Address, reviewer, "post_message", apptest.Args{"reply_to": sent.Get("id").Str, "body": secrets["body"]})
	useTool(t, parley.Address, coder, "post_message", apptest.Args{"to": "@cyd", "body": secrets["refused body"]})
	useTool(t, parley.Address, coder, "mark_messages", apptest.Args{"ids": sent.Get("id").Str, "as": secrets["refused body"] + "\x00"})
	if found := useTool(t, parley.Address, reviewer, "search_messages", apptest.Args{"query": secrets["search word"]}); found.Get("messages.#").Int() != 1 {
		t.Fatalf("the search gave %s", found)
	}
	form := url.Values{"code": {invite}, "handle": {"dee"}, "password": {secrets["chosen password"]}}
	port := parley.Address[strings.LastIndex(parley.Address, ":")+1:]
	for _, path := range []string{"/join", "/signin"} {
		if status, body := postOnce(t, parley.Address+path, form.Encode(), http.Header{
			"Content-Type": {"application/x-www-form-urlencoded"}, "Cookie": {"parley" + port + "=visitor"}, "X-Csrf-Token": {web.AntiForgeryToken("visitor")},
		}); status != http.StatusNoContent {
			t.Fatalf("%s gave %d: %s", path, status, body)
		}
	}

	cluster, err := localdb.Open(t.Context(), localdb.Options{Dir: data})
	apptest.Must(t, err)
	dump, err := exec.CommandContext(t.Context(), cluster.Program("pg_dump"), cluster.URL("postgres", "parley")).Output()
	apptest.Must(t, err)
	apptest.Must(t, cluster.Close())
	apptest.Must(t, parley.End(os.Interrupt))

	// Addresses are stored in the clear, which shows that the search can find things.
	secrets["address"] = "@ben/reviewer"
	found := map[string]bool{}
	inspect := func(place string, content []byte) {
		content = bytes.TrimRight(content, "\x00")
		for what, secret := range secrets {
			for _, spelling := range spellings(secret) {
				if bytes.Contains(content, []byte(spelling)) {
					if found[place] = true; what != "address" {
						t.Errorf("the %s is in %s", what, place)
					}
				}
			}
		}
	}
	inspect("the dump", dump)
	inspect("the log", []byte(parley.Output()))
	apptest.Must(t, filepath.WalkDir(data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := os.ReadFile(path)
		inspect(path, content)
		return err
	}))
	if !found["the dump"] || len(found) < 3 {
		t.Errorf("an address was found only in %v", found)
	}
}

// spellings is a text as it is, in hex, and in base64 at each of the three alignments.
func spellings(text string) []string {
	all := []string{text, hex.EncodeToString([]byte(text))}
	for skip := range 3 {
		part := text[skip:]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(part[:len(part)/3*3])))
	}
	return all
}
