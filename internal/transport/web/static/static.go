// Package static embeds the website's styles and scripts and serves them.
//
// Every file in css/ becomes part of app.css, in name order, and every script
// in vendor/ and js/ is loaded by every page, so adding one needs no list.
// All URLs share one content hash, which lets modules import each other by
// relative path and still be cached for good.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io/fs"
	"maps"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

//go:embed css/*.css js/*.js vendor favicon.svg
var files embed.FS

// ContentSecurityPolicy is the policy that these assets are written to run under.
const ContentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; " +
	"connect-src 'self'; manifest-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const prefix = "/static/"

var contentTypes = map[string]string{
	".css":     "text/css; charset=utf-8",
	".js":      "text/javascript; charset=utf-8",
	".svg":     "image/svg+xml",
	".LICENSE": "text/plain; charset=utf-8",
}

type bundle struct {
	hash           string
	names          []string
	plain, gzipped map[string][]byte
}

var assets = sync.OnceValue(func() bundle {
	b := bundle{plain: map[string][]byte{}, gzipped: map[string][]byte{}}
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := files.ReadFile(name)
		if path.Dir(name) == "css" {
			name = "app.css"
		}
		b.plain[name] = append(b.plain[name], content...)
		return err
	})
	if err != nil {
		panic(err)
	}
	b.names = slices.Sorted(maps.Keys(b.plain))
	sum := sha256.New()
	for _, name := range b.names {
		sum.Write([]byte(name))
		sum.Write(b.plain[name])
		b.gzipped[name] = compress(b.plain[name])
	}
	b.hash = hex.EncodeToString(sum.Sum(nil)[:6])
	return b
})

func compress(content []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(content) // Writing to memory cannot fail.
	_ = w.Close()
	return out.Bytes()
}

// URL returns the address of an asset, such as "app.css" or "favicon.svg".
func URL(name string) string { return prefix + assets().hash + "/" + name }

// Scripts returns the addresses of the scripts in a folder: "vendor" or "js".
func Scripts(folder string) []string {
	var urls []string
	for _, name := range assets().names {
		if path.Dir(name) == folder && path.Ext(name) == ".js" {
			urls = append(urls, URL(name))
		}
	}
	return urls
}

// Handler serves the assets. Mount it at /static/, without stripping the prefix.
func Handler() http.Handler {
	b := assets()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hash, name, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, prefix), "/")
		body, ok := b.plain[name]
		if !ok {
			http.NotFound(w, r)
			return
		}
		h := w.Header()
		h.Set("Content-Type", contentTypes[path.Ext(name)])
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Vary", "Accept-Encoding")
		h.Set("Cache-Control", "public, max-age=31536000, immutable")
		if hash != b.hash {
			// During an upgrade, a page from one node can ask another for its assets.
			h.Set("Cache-Control", "no-store")
		}
		if strings.Contains(r.Header.Get("Accept-Encoding"), "gzip") {
			h.Set("Content-Encoding", "gzip")
			body = b.gzipped[name]
		}
		h.Set("Content-Length", strconv.Itoa(len(body)))
		_, _ = w.Write(body)
	})
}
