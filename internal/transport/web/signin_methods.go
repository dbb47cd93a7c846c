package web

import (
	"net/url"
	"strings"

	"parley/internal/auth/signin"
	"parley/internal/jsonio"
	"parley/internal/transport/web/page"
)

// A route under /settings/confirm shares its handler with one under /signin. There the visitor is
// signed in already, and a good answer renews their session's proof.
var signInMethodRoutes = []route{
	{pattern: "POST /signin/passkey/options", handle: offerPasskeyRequest, public: true},
	{pattern: "POST /signin/passkey", handle: signInWithPasskey, public: true},
	{pattern: "POST /settings/confirm/passkey", handle: signInWithPasskey},
	{pattern: "POST /settings/confirm/password", handle: confirmPassword},

	{pattern: "POST /signin/oidc", handle: sendToProvider(signin.ToSignIn), public: true},
	{pattern: "POST /join/oidc", handle: sendToProvider(signin.ToSignUp), public: true},
	{pattern: "POST /settings/confirm/oidc", handle: sendToProvider(signin.ToConfirm)},
	{pattern: "POST /settings/oidc/link", handle: sendToProvider(signin.ToLink)},
	{pattern: "GET " + signin.CallbackPath, handle: returnFromProvider, public: true},
}

func (v *visit) browser() signin.Browser {
	return signin.Browser{Cookie: v.cookie(), Client: v.client(), Host: v.r.Host, Me: v.me}
}

// offer is what this browser can sign in with.
func (v *visit) offer() page.SignInOffer {
	offer := page.SignInOffer{Email: v.SignIn.Mail.On()}
	if v.SignIn.Provider != nil {
		offer.Provider = v.SignIn.Provider.Name
	}
	if origin := v.SignIn.PasskeyOrigin; origin != nil {
		offer.PasskeyOrigin = origin.String()
		// A proxy in front of an https server may rewrite the host.
		offer.Passkeys = origin.Scheme == "https" || strings.EqualFold((&url.URL{Host: v.r.Host}).Hostname(), origin.Hostname())
	}
	return offer
}

// enter ends a sign-in: it gives the browser its session, unless that is the one it has, and moves on.
func (v *visit) enter(cookie, next string) error {
	if cookie != v.cookie() {
		v.setCookie(cookie)
		me, err := v.Gate.Person(v.ctx, cookie)
		if err != nil {
			return err
		}
		if err := signin.DescribeSession(v.ctx, me, v.r.UserAgent()); err != nil {
			return err
		}
	}
	return v.goTo(next)
}

// passkeyOptions answers passkey.js, unless err says that there are none.
func (v *visit) passkeyOptions(options any, err error) error {
	if err == nil {
		v.w.Header().Set("Content-Type", "application/json")
		_ = jsonio.WriteLine(v.w, options) // the visitor may have gone
	}
	return err
}

func offerPasskeyRequest(v *visit) error {
	return v.passkeyOptions(v.SignIn.PasskeyRequest(v.ctx, v.browser()))
}

func signInWithPasskey(v *visit) error {
	cookie, err := v.SignIn.WithPasskey(v.ctx, v.browser(), v.field("answer"))
	if err != nil || v.me != nil {
		return v.changed(err)
	}
	return v.enter(cookie, v.next())
}

func confirmPassword(v *visit) error {
	return v.changed(signin.ConfirmPassword(v.ctx, v.Gate, v.browser(), v.r.Form.Get("password")))
}

func sendToProvider(purpose signin.Purpose) func(*visit) error {
	return func(v *visit) error {
		errand := signin.Errand{Purpose: purpose, Next: v.next()}
		if purpose == signin.ToSignUp {
			errand.Invite, errand.Handle, errand.Next = v.inviteCode(), v.field("handle"), firstCodesPath
		} else if v.me != nil {
			errand.Next = "/settings"
		}
		location, err := v.SignIn.SendToProvider(v.ctx, v.browser(), errand)
		if err != nil {
			return err
		}
		return v.goTo(location)
	}
}

func returnFromProvider(v *visit) error {
	if origin, ok := v.SignIn.BegunElsewhere(v.field("state"), v.r.Host); ok {
		return v.goTo(origin + signin.CallbackPath + "?" + v.r.URL.RawQuery)
	}
	cookie, errand, err := v.SignIn.BackFromProvider(v.ctx, v.browser(), v.field("state"), v.field("code"))
	if err != nil {
		return err
	}
	return v.enter(cookie, errand.Next)
}
