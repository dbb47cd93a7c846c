package client

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/oauth2"

	"parley/internal/local/harness"
	"parley/internal/refusal"
)

const callbackPath = "/callback"

// lastPage asks for nothing more, not even an icon, because the listener is about to close.
const lastPage = `<!doctype html><html lang="en"><title>Parley</title><link rel="icon" href="data:,">
<meta name="color-scheme" content="light dark"><meta name="viewport" content="width=device-width">
<main style="font: 1.125rem system-ui; margin: 20vh 1rem; text-align: center">
<h1>Parley</h1><p>You can close this tab and go back to the terminal.</p></main></html>`

// SignIn is an OAuth sign-in that waits for a person's consent.
type SignIn struct {
	// Link is the consent page.
	Link string

	server, issuer  string
	state, verifier string
	config          *oauth2.Config
	callback        *http.Server
	answers         chan url.Values
}

// StartSignIn listens on loopback for the browser's return. Call Close when done.
func StartSignIn(ctx context.Context, typedServer string) (*SignIn, error) {
	server, err := harness.ServerURL(typedServer)
	if err != nil {
		return nil, err
	}
	found, err := discover(ctx, server)
	if err != nil {
		return nil, err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &SignIn{
		server: server, issuer: found.Issuer, state: rand.Text(), verifier: oauth2.GenerateVerifier(),
		config: oauthConfig(found.Authorize, found.Token), answers: make(chan url.Values, 1),
	}
	s.config.RedirectURL = "http://" + listener.Addr().String() + callbackPath
	s.Link = s.config.AuthCodeURL(s.state, oauth2.S256ChallengeOption(s.verifier), s.resource())
	s.callback = &http.Server{Handler: http.HandlerFunc(s.welcomeBack), ReadHeaderTimeout: answerTime}
	go func() { _ = s.callback.Serve(listener) }() // it ends with Close
	return s, nil
}

func (s *SignIn) resource() oauth2.AuthCodeOption {
	return oauth2.SetAuthURLParam("resource", s.server+endpointPath)
}

func (s *SignIn) welcomeBack(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != callbackPath || !s.Offer(r.URL.String()) {
		http.Error(w, "This is not the sign-in that the terminal is waiting for.", http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = fmt.Fprint(w, lastPage) // the tab may have been closed
}

// Offer takes the address that consent sent the browser to, and reports whether it is this sign-in's.
// A person whose browser is on another machine pastes it.
func (s *SignIn) Offer(returned string) bool {
	parsed, err := url.Parse(strings.TrimSpace(returned))
	if err != nil || parsed.Query().Get("state") != s.state || parsed.Query().Get("iss") != s.issuer {
		return false
	}
	select {
	case s.answers <- parsed.Query():
	default: // the first answer stands
	}
	return true
}

// Finish waits for the person's answer, and returns the login that it gives.
func (s *SignIn) Finish(ctx context.Context, session string) (login Login, err error) {
	var answer url.Values
	select {
	case answer = <-s.answers:
	case <-ctx.Done():
		return login, refusal.New(refusal.Unauthenticated, "The sign-in was not finished.").Then("Run parley login again.")
	}
	if answer.Has("error") {
		return login, refusal.New(refusal.Unauthenticated, "Nothing was connected. %s", answer.Get("error_description")).Then("Run parley login to try again.")
	}
	token, err := s.config.Exchange(context.WithValue(ctx, oauth2.HTTPClient, direct), answer.Get("code"), oauth2.VerifierOption(s.verifier), s.resource())
	if err != nil {
		return login, tokenFailure(err)
	}
	login = Login{Server: s.server, AccessToken: token.AccessToken}
	probe := New("", login, session)
	defer probe.Close()
	me, err := probe.Whoami(ctx)
	login.Agent, login.RefreshToken, login.TokenEndpoint = me.Address, token.RefreshToken, s.config.Endpoint.TokenURL
	return login, err
}

// Close stops listening, after letting the browser have its page.
func (s *SignIn) Close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second/4)
	defer cancel()
	_ = s.callback.Shutdown(ctx) // a browser may hold a spare connection open
}
