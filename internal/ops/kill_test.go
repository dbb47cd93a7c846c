package ops_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"parley/internal/testkit/apptest"
)

// command is one for the world's database and store.
func (w stores) command(args ...string) []string {
	return append(w.world.command(args...), "--files="+w.Store.Files)
}

func TestAKilledUploadLeavesNoOrphan(t *testing.T) {
	inBothStores(t, func(t *testing.T, w stores) {
		kept := w.attach("@ana", "@ben", noise(5))
		node := apptest.ServeCommand(t, apptest.Command(t, w.command("serve")...))
		body, sender := io.Pipe()
		defer sender.Close()
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, node.Address+"/api/v1/files?name=build", body)
		must(t, err)
		request.Header.Set("Authorization", "Bearer "+w.Tokens["@ana/coder"])
		go func() {
			if response, err := http.DefaultClient.Do(request); err == nil {
				response.Body.Close()
			}
		}()
		_, err = sender.Write(noise(3*mib + mib/2))
		must(t, err)
		apptest.Until(t, "three chunks are stored", func() bool { return w.chunks() == 1+3 })
		_ = node.End(os.Kill)

		w.pass(11 * time.Minute)
		apptest.Run(t, w.command("maintain")...)
		equal(t, "chunks", w.chunks(), 1)
		equal(t, "files and uploads", w.Count(`files`)+w.Count(`uploads`), 1)
		equal(t, "accounts charged for the one file alone", w.Count(`meters WHERE attachment_bytes = 5`), 1)
		w.has("@ben", kept, noise(5))
	})
}

// stallRemoval makes the removal of a file's last chunk hang, and returns the flags of a process that will meet that.
func (w stores) stallRemoval(last string) (flags []string, isStalled func() bool, resume func()) {
	if w.folder == nil {
		lock, err := w.Store.Jobs.Begin(w.t.Context())
		must(w.t, err)
		_, err = lock.Exec(w.t.Context(), `SELECT FROM file_chunks WHERE number = `+last+` FOR UPDATE`)
		must(w.t, err)
		return nil, func() bool {
				return w.Count(`pg_locks WHERE NOT granted AND $1 = ANY (pg_blocking_pids(pid))`, int32(lock.Conn().PgConn().PID())) > 0
			},
			func() { must(w.t, lock.Rollback(context.Background())) }
	}
	stalled, resume := context.WithCancel(context.Background())
	reached, reach := context.WithCancel(context.Background())
	store := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: w.folder.Endpoint()})
	proxy := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodDelete && strings.HasSuffix(r.URL.Path, "."+last) {
			reach()
			<-stalled.Done()
			panic(http.ErrAbortHandler)
		}
		store.ServeHTTP(out, r)
	}))
	w.t.Cleanup(func() { resume(); proxy.Close() })
	return []string{"--files=" + w.folder.URLThrough(proxy.Listener.Addr().String())}, func() bool { return reached.Err() != nil }, resume
}

func TestAKilledPurgeLeavesNoOrphanAndNoDanglingFile(t *testing.T) {
	inBothStores(t, func(t *testing.T, w stores) {
		expired := w.attach("@ana", "@ben", make([]byte, 17*mib))
		w.pass(181 * day)
		kept := w.attach("@ana", "@ben", noise(5))
		w.Stop() // whose own job would finish the work

		flags, isStalled, resume := w.stallRemoval("16")
		purge := apptest.Command(t, append(w.command("maintain"), flags...)...)
		must(t, purge.Start())
		apptest.Until(t, "the purge is half-way through the file", isStalled)
		must(t, purge.Process.Kill())
		_ = purge.Wait()
		equal(t, "it had removed some chunks and not all", w.chunks() > 1 && w.chunks() < 1+17, true)
		equal(t, "messages that list the half-removed file", w.Count(`attachments WHERE file_id = $1`, expired), 0)
		resume()

		apptest.Run(t, w.command("maintain")...)
		equal(t, "chunks", w.chunks(), 1)
		equal(t, "tables with the file", len(w.tablesWith(expired)), 0)
		world{w.Node(), t}.has("@ben", kept, noise(5))
	})
}
