package browser

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
)

// watcher collects what must never happen in a page.
type watcher struct {
	base string

	mu            sync.Mutex
	statuses      map[string]bool
	networkErrors bool
	otherOrigins  []string
	problems      []string
}

// ExpectStatus allows responses with this error status from now on.
func (tab *Tab) ExpectStatus(code int) {
	tab.watch.mu.Lock()
	defer tab.watch.mu.Unlock()
	tab.watch.statuses[strconv.Itoa(code)] = true
}

// ExpectNetworkErrors allows connections to fail from now on, as when a test stops the server.
func (tab *Tab) ExpectNetworkErrors() {
	tab.watch.mu.Lock()
	defer tab.watch.mu.Unlock()
	tab.watch.networkErrors = true
}

// ExpectOrigin allows requests to another origin from now on, such as a harness's callback.
func (tab *Tab) ExpectOrigin(origin string) {
	tab.watch.mu.Lock()
	defer tab.watch.mu.Unlock()
	tab.watch.otherOrigins = append(tab.watch.otherOrigins, origin)
}

var (
	failedStatus  = regexp.MustCompile(`^Failed to load resource: the server responded with a status of (\d+)`)
	failedNetwork = regexp.MustCompile(`^Failed to load resource: net::|^"htmx:(afterRequest|sendError)\b`)
	networkURL    = regexp.MustCompile(`^(http|ws)s?:`)
)

func (w *watcher) observe(event any) {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch e := event.(type) {
	case *runtime.EventExceptionThrown:
		text := e.ExceptionDetails.Text
		if thrown := e.ExceptionDetails.Exception; thrown != nil {
			text += " " + thrown.Description
		}
		w.problems = append(w.problems, "uncaught exception: "+text)
	case *runtime.EventConsoleAPICalled:
		if e.Type == "error" || e.Type == "assert" {
			var words []string
			for _, arg := range e.Args {
				words = append(words, string(arg.Value)+arg.Description)
			}
			w.logged(strings.Join(words, " "))
		}
	case *log.EventEntryAdded:
		if e.Entry.Level == "error" {
			w.logged(fmt.Sprintf("%s (%s)", e.Entry.Text, e.Entry.URL))
		}
	case *network.EventRequestWillBeSent:
		url := e.Request.URL
		isAt := func(origin string) bool { return strings.HasPrefix(url, origin+"/") }
		if networkURL.MatchString(url) && !isAt(w.base) && !slices.ContainsFunc(w.otherOrigins, isAt) {
			w.problems = append(w.problems, "request to another origin: "+url)
		}
	}
}

// htmx logs these when a newer request replaces one, as pages ask it to. One that fails logs more.
var replacedRequest = regexp.MustCompile(`^"htmx:(sendAbort|afterRequest)\b`)

func (w *watcher) logged(text string) {
	if replacedRequest.MatchString(text) {
		return
	}
	if status := failedStatus.FindStringSubmatch(text); status != nil && w.statuses[status[1]] {
		return
	}
	if w.networkErrors && failedNetwork.MatchString(text) {
		return
	}
	w.problems = append(w.problems, "console error: "+text)
}

func (w *watcher) found() []string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return slices.Clone(w.problems)
}
