// Package browser drives Chromium in tests the way a person would: by the
// words on the page. Each step waits on signals from the page, and a tab fails
// its test on any console error, uncaught exception, content security policy
// violation or request to another origin.
//
// Call Main from TestMain, or Close once the tests have run.
package browser

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// shared is the test binary's one Chromium.
var shared struct {
	once sync.Once
	ctx  context.Context
	stop func()
	err  error
}

// Main runs the tests, stops Chromium and exits.
func Main(m *testing.M) {
	code := m.Run()
	Close()
	os.Exit(code)
}

// Close stops Chromium, if a test started it.
func Close() {
	if shared.stop != nil {
		shared.stop()
	}
}

// RequireNode returns the repository's root once it is sure of Node and the
// packages in package.json. Without them it skips the test, or fails it under CI=true.
func RequireNode(t testing.TB) (repoRoot string) {
	t.Helper()
	if _, err := exec.LookPath("node"); err != nil {
		lacks(t, "Node 20 or later on PATH")
	}
	return requirePackages(t)
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	return filepath.Dir(strings.TrimSpace(string(goMod))), err
})

func requirePackages(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err != nil {
		t.Fatalf("finding the repository's root: %v", err)
	}
	if _, err := os.Stat(axePath(root)); err != nil {
		lacks(t, "the packages in package.json: run `npm ci`")
	}
	return root
}

func axePath(root string) string {
	return filepath.Join(root, "node_modules", "axe-core", "axe.min.js")
}

func lacks(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}

func requireChromium(t testing.TB) context.Context {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			shared.once.Do(func() { start(path) })
			if shared.err != nil {
				t.Fatalf("starting %s: %v", path, shared.err)
			}
			return shared.ctx
		}
	}
	lacks(t, "Chromium on PATH")
	return nil
}

func start(path string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path),
		chromedp.WSURLReadTimeout(2*time.Minute), // it starts while other packages' tests take the cores
		chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	)
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, stopBrowser := chromedp.NewContext(allocator)
	shared.ctx = ctx
	shared.stop = func() {
		stopBrowser()
		stopAllocator()
	}
	shared.err = chromedp.Do(ctx)
}
