package web

import (
	"crypto/rand"
	"net/url"
	"strings"

	"parley/internal/auth/signin"
	"parley/internal/transport/web/page"
)

var signInRoutes = []route{
	{pattern: "GET /signin", handle: showSignIn, public: true},
	{pattern: "POST /signin", handle: signIn, public: true},
	{pattern: "GET /join", handle: showJoin, public: true},
	{pattern: "POST /join", handle: join, public: true},
	{pattern: "POST /signout", handle: signOut},
}

func showSignIn(v *visit) error {
	if me, err := v.signedIn(); err == nil && me.Check(v.ctx) == nil {
		return v.goTo(v.next())
	}
	return v.standalone("Sign in", page.SignIn(v.next(), v.offer()))
}

func signIn(v *visit) error {
	cookie, err := signin.WithPassword(v.ctx, v.Gate, v.field("handle"), v.r.Form.Get("password"), v.client())
	if err != nil {
		return err
	}
	return v.enter(cookie, v.next())
}

func showJoin(v *visit) (err error) {
	var invite signin.Invite
	code := v.field("code")
	if code != "" {
		if invite, err = signin.CheckInvite(v.ctx, v.Gate, code); err != nil {
			return err
		}
	}
	var signedInAs string
	if me, err := v.signedIn(); err == nil && me.Check(v.ctx) == nil {
		signedInAs = me.Address
	}
	return v.standalone("Create your account", page.Join(code, signedInAs, invite, v.offer()))
}

func (v *visit) inviteCode() string {
	code := v.field("code")
	if link, err := url.Parse(code); err == nil && link.Query().Has("code") {
		code = link.Query().Get("code") // people paste the whole link too
	}
	return code
}

func join(v *visit) error {
	cookie, err := signin.Up(v.ctx, v.Gate, v.inviteCode(), v.field("handle"), v.r.Form.Get("password"))
	if err != nil {
		return err
	}
	return v.enter(cookie, firstCodesPath)
}

func signOut(v *visit) error {
	if err := signin.Out(v.ctx, v.me); err != nil {
		return err
	}
	v.setCookie(rand.Text())
	if next := v.next(); next != "/" {
		return v.goTo("/signin?next=" + url.QueryEscape(next))
	}
	return v.goTo("/signin")
}

// next is where to go after signing in: always a path on this site.
func (v *visit) next() string {
	next := v.field("next")
	if _, err := url.Parse(next); err != nil || !strings.HasPrefix(next, "/") || strings.HasPrefix(next, "//") || strings.Contains(next, `\`) {
		return "/"
	}
	return next
}

// client names the visitor's network for rate limits.
func (v *visit) client() string { return signin.Network(v.r) }
