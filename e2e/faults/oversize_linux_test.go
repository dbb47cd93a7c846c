package faults_test

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

// capMemory lets a process take only this much more memory than it has.
func capMemory(t *testing.T, pid int, more uint64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	apptest.Must(t, err)
	_, line, _ := strings.Cut(string(status), "VmData:")
	var kib uint64
	_, err = fmt.Sscan(line, &kib)
	apptest.Must(t, err)
	apptest.Must(t, unix.Prlimit(pid, unix.RLIMIT_DATA, &unix.Rlimit{Cur: kib<<10 + more, Max: kib<<10 + more}, nil))
}

// announce sends a request's head and none of the body that it promises.
func announce(t *testing.T, r *http.Request, length int) net.Conn {
	conn, err := net.Dial("tcp", r.Host)
	apptest.Must(t, err)
	t.Cleanup(func() { conn.Close() })
	var head bytes.Buffer
	apptest.Must(t, r.Header.Write(&head))
	_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Length: %d\r\n%s\r\n", r.URL.Path, r.Host, length, &head)
	apptest.Must(t, err)
	return conn
}

func answerOn(t *testing.T, conn net.Conn) answer {
	t.Helper()
	apptest.Must(t, conn.SetReadDeadline(time.Now().Add(wakeLimit)))
	response, err := http.ReadResponse(bufio.NewReader(conn), nil)
	apptest.Must(t, err)
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	got := answer{status: response.StatusCode, header: response.Header}
	got.Raw = string(body)
	return got
}

type spaces struct{}

func (spaces) Read(into []byte) (int, error) {
	return copy(into, bytes.Repeat([]byte{' '}, len(into))), nil
}

func TestOversizedInputIsRefusedUnderAMemoryCap(t *testing.T) {
	t.Parallel()
	w := newWorld(t, external(urlOf(lonePrimary(t, pgtest.Dir(t)).dir)), 3)
	node := w.serve("--large-requests=8")
	signedIn := w.browser(node, 0)
	post := func(path string, as int, body io.Reader) *http.Request {
		r := w.request(t.Context(), http.MethodPost, node.Address+path, as, body)
		maps.Copy(r.Header, signedIn)
		if path != "/mcp" && !strings.HasPrefix(path, "/a2a") && path != "/oauth/register" {
			r.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		}
		return r
	}
	want := func(what string, got answer, status int, says string) {
		t.Helper()
		if got.status != status || !strings.Contains(got.Raw, says) {
			t.Errorf("%s: got %d %.300s, want %d %s", what, got.status, got.Raw, status, says)
		}
	}
	w.untilSent(node, "before")
	capMemory(t, node.Process.Pid, 384<<20)

	const a2a = "/a2a/p1/bot"
	for path, limit := range map[string]string{
		"/mcp": "8 MiB", a2a: "8 MiB", "/threads": "1 MiB", "/agents": "1 MiB", "/signin": "64 KiB", "/oauth/token": "16 KiB", "/oauth/register": "16 KiB",
	} {
		want("a promised gigabyte to "+path, answerOn(t, announce(t, post(path, 0, nil), 1<<30)), 413, limit)
		want("an endless body to "+path, do(post(path, 0, spaces{})), 413, limit)
	}
	for _, path := range []string{"/mcp", a2a} {
		for says, body := range map[string]string{
			"64 deep":           strings.Repeat("[", 1<<20),
			"50000 JSON values": `{"a":[` + strings.Repeat("0,", 1<<20) + `0]}`,
			"16 calls":          "[" + strings.Repeat(`{"jsonrpc":"2.0","id":1,"method":"ping"},`, 16) + "{}]",
		} {
			want("JSON to "+path, do(post(path, 0, strings.NewReader(body))), 413, says)
		}
	}
	headers := post("/mcp", 0, nil)
	headers.Header.Set("Filler", strings.Repeat("x", 100<<10))
	want("long headers", do(headers), 431, "")
	bomb := messageTo(1, "bomb")
	bomb["attachments"] = []any{apptest.Args{"name": "a.gif", "base64": base64.StdEncoding.EncodeToString([]byte("GIF89a\x20\x4e\x20\x4e\x00\x00\x00"))}}
	want("a vast image", w.call(t.Context(), node, 0, "post_message", bomb), 200, "20000 by 20000 pixels")

	// Together these would be twice the cap.
	_, err := announce(t, post("/mcp", 0, nil), 7<<20+1).Write(make([]byte, 7<<20))
	apptest.Must(t, err)
	w.untilMetric(node, "parley_large_request_bytes 7.340032e+06")
	for n := range 110 {
		got := answerOn(t, announce(t, post("/mcp", n%2, nil), 7<<20))
		if want("one large request too many", got, []int{429, 503}[n%2], "large requests"); got.header.Get("Retry-After") == "" {
			t.Fatal("the refusal has no Retry-After")
		}
	}
	want("a small request meanwhile", w.send(node, "after"), 200, "delivered")
}
