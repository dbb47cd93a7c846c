package signin_test

import (
	"net"
	"net/http"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/oauth2-proxy/mockoidc"

	"parley/internal/auth/signin"
	"parley/internal/ops/operator"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestSigningInWithAProvider(t *testing.T) {
	t.Parallel()
	provider, err := mockoidc.NewServer(nil)
	apptest.Must(t, err)
	var up atomic.Bool
	apptest.Must(t, provider.AddMiddleware(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if up.Load() {
				next.ServeHTTP(w, r)
			} else {
				w.WriteHeader(http.StatusBadGateway)
			}
		})
	}))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	apptest.Must(t, err)
	apptest.Must(t, provider.Start(listener, nil))
	t.Cleanup(func() { _ = provider.Shutdown() })
	app := apptest.Start(t, twoPeople, func(s *server.Settings) {
		s.SignIn = signin.Settings{OIDCIssuer: provider.Issuer(), OIDCClientID: provider.ClientID, OIDCClientSecret: provider.ClientSecret}
	})
	ctx, methods, signIn := t.Context(), app.Site.SignIn, signin.Errand{Purpose: signin.ToSignIn}

	_, err = methods.SendToProvider(ctx, visitor, signIn)
	apptest.Refused(t, err, refusal.Unavailable)
	up.Store(true)

	// visit goes to the provider, with some of the request's parameters spoiled. Everyone there has @ben's address.
	visit := func(b signin.Browser, errand signin.Errand, subject string, spoiled ...string) (state, code string) {
		location, err := methods.SendToProvider(ctx, b, errand)
		apptest.Must(t, err)
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
		apptest.Must(t, err)
		query := request.URL.Query()
		for _, name := range spoiled {
			query.Set(name, query.Get(name)+"x")
		}
		request.URL.RawQuery = query.Encode()
		provider.QueueUser(&mockoidc.MockUser{Subject: subject, Email: "ben@acme.example", EmailVerified: true, PreferredUsername: "ben"})
		response, err := http.DefaultTransport.RoundTrip(request)
		apptest.Must(t, err)
		defer response.Body.Close()
		back, err := url.Parse(response.Header.Get("Location"))
		apptest.Must(t, err)
		return back.Query().Get("state"), back.Query().Get("code")
	}
	back := func(b signin.Browser, state, code string) error {
		_, _, err := methods.BackFromProvider(ctx, signin.Browser{Cookie: b.Cookie}, state, code)
		return err
	}
	do := func(b signin.Browser, errand signin.Errand, subject string, spoiled ...string) error {
		state, code := visit(b, errand, subject, spoiled...)
		return back(b, state, code)
	}

	says(t, do(visitor, signIn, "one"), "No account here")
	ana, ben := proven(app, "@ana"), proven(app, "@ben")
	apptest.Must(t, do(ana, signin.Errand{Purpose: signin.ToLink}, "one"))
	says(t, do(ben, signin.Errand{Purpose: signin.ToLink}, "one"), "linked already")
	says(t, do(ben, signin.Errand{Purpose: signin.ToConfirm}, "one"), "another account")
	apptest.Must(t, do(ana, signin.Errand{Purpose: signin.ToConfirm}, "one"))
	says(t, methods.Unlink(ctx, ana.Me), "last way")
	says(t, do(visitor, signIn, "ONE"), "No account here")
	says(t, do(visitor, signIn, "one", "state"), "expired")
	says(t, do(visitor, signIn, "one", "nonce"), "did not work")
	says(t, do(visitor, signIn, "one", "code_challenge"), "did not work")

	state, code := visit(visitor, signIn, "one")
	says(t, back(ben, state, code), "another browser")
	cookie, _, err := methods.BackFromProvider(ctx, visitor, state, code)
	if apptest.Must(t, err); holderOf(t, app, cookie).Address != "@ana" {
		t.Error("it signed someone else in")
	}
	says(t, back(visitor, state, code), "expired")

	join := signin.Errand{Purpose: signin.ToSignUp, Handle: "cyd"}
	_, err = methods.SendToProvider(ctx, visitor, join)
	says(t, err, "invite code")
	join.Invite, err = operator.Invite(ctx, app.Store.Jobs)
	apptest.Must(t, err)
	says(t, do(visitor, join, "one"), "linked already")
	state, code = visit(visitor, signin.Errand{Purpose: signin.ToSignUp, Handle: "dee", Invite: join.Invite}, "three")
	apptest.Must(t, do(visitor, join, "two"))
	says(t, back(visitor, state, code), "has been used")

	app.SQL(`UPDATE identities SET issuer = 'https://former.example'`)
	says(t, do(visitor, signIn, "one"), "No account here")
}

func TestBadSignInSettingsStopTheStart(t *testing.T) {
	t.Parallel()
	for _, settings := range []signin.Settings{
		{OIDCIssuer: "http://id.example", OIDCClientID: "parley"}, {OIDCIssuer: "https://id.example"}, {OIDCClientID: "parley"},
		{PublicMailDomains: []string{"not a domain"}},
	} {
		if _, err := signin.New(settings, &url.URL{Scheme: "https", Host: "parley.example"}, nil, nil, nil); err == nil {
			t.Errorf("%+v was taken", settings)
		}
	}
}
