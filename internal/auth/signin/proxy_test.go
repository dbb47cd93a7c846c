package signin_test

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"parley/internal/testkit/apptest"
	"parley/internal/transport/web"
)

// Go reads the variable once for a process, so this takes a real one.
func TestTheProviderIsReachedThroughTheOperatorsProxy(t *testing.T) {
	t.Parallel()
	asked := make(chan string, 10)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		asked <- r.Method + " " + r.Host
		w.WriteHeader(http.StatusBadGateway)
	}))
	defer proxy.Close()
	app := apptest.Start(t, "")
	command := apptest.Command(t, "serve", "--database-url", app.Store.AdminURL, "--keys", app.Store.Ring.Text(),
		"--oidc-issuer", "https://provider.invalid", "--oidc-client-id", "parley")
	command.Env = append(command.Env, "HTTPS_PROXY="+proxy.URL)
	parley := apptest.ServeCommand(t, command)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, parley.Address+"/signin/oidc", nil)
	apptest.Must(t, err)
	request.Header.Set("Cookie", "parley"+request.URL.Port()+"=visitor")
	request.Header.Set("X-CSRF-Token", web.AntiForgeryToken("visitor"))
	response, err := http.DefaultClient.Do(request)
	apptest.Must(t, err)
	defer response.Body.Close()
	if len(asked) == 0 || <-asked != "CONNECT provider.invalid:443" {
		t.Errorf("the proxy was not asked for the provider, and the visitor got %d", response.StatusCode)
	}
}
