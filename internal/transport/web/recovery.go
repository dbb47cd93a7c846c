package web

import (
	"parley/internal/auth/signin"
	"parley/internal/transport/web/page"
)

// firstCodesPath is the last step of signing up.
const firstCodesPath = "/join/recovery-codes"

var recoveryRoutes = []route{
	{pattern: "GET /recover", handle: showRecover, public: true},
	{pattern: "POST /recover", handle: resetPassword, public: true},
	{pattern: "POST /recover/email", handle: requestReset, public: true},
	{pattern: "GET " + firstCodesPath, handle: showFirstCodes},
	{pattern: "POST " + firstCodesPath, handle: makeFirstCodes},
	{pattern: "POST /settings/recovery-codes", handle: makeRecoveryCodes},
}

// showRecover does not look at a link's code, so a mail scanner that follows it spends nothing.
func showRecover(v *visit) error {
	return v.standalone("Reset your password", page.Recover(v.field("code"), v.offer()))
}

func resetPassword(v *visit) error {
	cookie, err := signin.Reset(v.ctx, v.Gate, v.field("code"), v.r.Form.Get("password"), v.client())
	if err != nil {
		return err
	}
	return v.enter(cookie, "/settings")
}

func requestReset(v *visit) error {
	if err := v.SignIn.RequestReset(v.ctx, v.field("handle"), v.client()); err != nil {
		return err
	}
	return v.fragment(page.ResetRequested())
}

func showFirstCodes(v *visit) error {
	ways, err := v.SignIn.Ways(v.ctx, v.me)
	if err != nil {
		return err
	}
	if !ways.Proven {
		return v.goTo("/settings")
	}
	return v.standalone("Save your recovery codes", page.FirstCodes(ways.RecoveryCodes > 0, v.firstPage(v.cookie())))
}

func makeFirstCodes(v *visit) error {
	codes, err := signin.NewRecoveryCodes(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.fragment(page.FirstCodesMade(v.me.Address, v.URL.String(), codes, v.firstPage(v.cookie())))
}

func makeRecoveryCodes(v *visit) error {
	codes, err := signin.NewRecoveryCodes(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.fragment(page.NewCodes(v.me.Address, v.URL.String(), codes))
}
