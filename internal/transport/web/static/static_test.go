package static

import (
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func get(url, encoding string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodGet, url, nil)
	r.Header.Set("Accept-Encoding", encoding)
	w := httptest.NewRecorder()
	Handler().ServeHTTP(w, r)
	return w
}

func TestStylesheetHoldsEveryComponent(t *testing.T) {
	t.Parallel()
	unzipped, err := gzip.NewReader(get(URL("app.css"), "gzip, br").Body)
	if err != nil {
		t.Fatal(err)
	}
	sheet, _ := io.ReadAll(unzipped)
	if !bytes.Equal(sheet, get(URL("app.css"), "").Body.Bytes()) {
		t.Error("the compressed and plain stylesheets differ")
	}
	names, _ := fs.Glob(files, "css/*.css")
	for _, name := range names {
		if part, _ := files.ReadFile(name); !bytes.Contains(sheet, part) {
			t.Errorf("app.css lacks %s", name)
		}
	}
}

func TestOnlyTheCurrentHashIsCached(t *testing.T) {
	t.Parallel()
	if got := get(URL("js/live.js"), "").Header().Get("Cache-Control"); !strings.Contains(got, "immutable") {
		t.Errorf("current hash: Cache-Control = %q", got)
	}
	if got := get("/static/0000/js/live.js", "").Header().Get("Cache-Control"); got != "no-store" {
		t.Errorf("another hash: Cache-Control = %q", got)
	}
	for _, url := range []string{"/static/", URL("js"), URL("missing.js")} {
		if got := get(url, "").Code; got != http.StatusNotFound {
			t.Errorf("%s: status %d, want 404", url, got)
		}
	}
}

// A first load must stay under 150 KB; this leaves a third of that for the page.
func TestAssetsFitTheFirstLoad(t *testing.T) {
	t.Parallel()
	total := 0
	for _, body := range assets().gzipped {
		total += len(body)
	}
	t.Logf("%d bytes compressed", total)
	if total > 100_000 {
		t.Errorf("assets are %d bytes compressed, want at most 100,000", total)
	}
}
