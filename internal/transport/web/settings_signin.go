package web

import (
	"cmp"

	"github.com/a-h/templ"

	"parley/internal/auth/signin"
	"parley/internal/transport/web/page"
)

var signInSettingsRoutes = []route{
	{pattern: "POST /settings/password", handle: changePassword},
	{pattern: "POST /settings/password/remove", handle: func(v *visit) error { return v.changed(v.SignIn.RemovePassword(v.ctx, v.me)) }},
	{pattern: "POST /settings/oidc/unlink", handle: func(v *visit) error { return v.changed(v.SignIn.Unlink(v.ctx, v.me)) }},

	{pattern: "POST /settings/passkeys/options", handle: offerPasskeyCreation},
	{pattern: "POST /settings/passkeys", handle: addPasskey},
	{pattern: "POST /settings/passkeys/{id}/name", handle: renamePasskey},
	{pattern: "POST /settings/passkeys/{id}/remove", handle: func(v *visit) error { return v.changed(v.SignIn.RemovePasskey(v.ctx, v.me, v.rowNumber())) }},

	{pattern: "POST /settings/browsers/{id}/end", handle: func(v *visit) error { return v.changed(signin.EndSession(v.ctx, v.me, v.rowNumber())) }},
	{pattern: "POST /settings/browsers/end", handle: func(v *visit) error { return v.changed(signin.EndOtherSessions(v.ctx, v.me)) }},

	{pattern: "POST /settings/email", handle: func(v *visit) error { return v.changed(v.SignIn.BeginEmail(v.ctx, v.me, v.field("email"))) }},
	{pattern: "POST /settings/email/cancel", handle: func(v *visit) error { return v.changed(signin.CancelEmail(v.ctx, v.me)) }},
	{pattern: "POST /settings/email/remove", handle: func(v *visit) error { return v.changed(signin.RemoveEmail(v.ctx, v.me)) }},
	{pattern: "GET /settings/email/verify", handle: showVerifyEmail},
	{pattern: "POST /settings/email/verify", handle: verifyEmail},
}

func signInSections(v *visit) (templ.Component, error) {
	ways, err := v.SignIn.Ways(v.ctx, v.me)
	return page.SignInSettings(v.me.Address, ways, v.offer()), err
}

func browsersSection(v *visit) (templ.Component, error) {
	sessions, err := signin.Sessions(v.ctx, v.me)
	return page.Browsers(sessions), err
}

func changePassword(v *visit) error {
	if err := signin.ChangePassword(v.ctx, v.me, v.r.Form.Get("password"), v.client()); err != nil {
		return err
	}
	return v.fragment(page.PasswordSaved())
}

func offerPasskeyCreation(v *visit) error {
	return v.passkeyOptions(v.SignIn.PasskeyCreation(v.ctx, v.browser(), v.field("name")))
}

func addPasskey(v *visit) error {
	name := cmp.Or(v.field("name"), signin.Device(v.r.UserAgent()))
	return v.changed(v.SignIn.AddPasskey(v.ctx, v.browser(), name, v.field("answer")))
}

func renamePasskey(v *visit) error {
	return v.changed(signin.RenamePasskey(v.ctx, v.me, v.rowNumber(), v.field("name")))
}

func showVerifyEmail(v *visit) error {
	ways, err := v.SignIn.Ways(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.standalone("Verify your email", page.VerifyEmail(v.me.Address, ways.PendingEmail, v.field("code")))
}

func verifyEmail(v *visit) error {
	if err := signin.VerifyEmail(v.ctx, v.me, v.field("code")); err != nil {
		return err
	}
	return v.goTo("/settings#email")
}
