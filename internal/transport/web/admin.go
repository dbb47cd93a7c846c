package web

import (
	"strings"

	"parley/internal/core/contact"
	"parley/internal/core/project"
	"parley/internal/delivery/egress"
	"parley/internal/owner/admin"
	"parley/internal/transport/web/page"
)

const accountsPerPage = 50

// Each handler asks the database before it judges its input, so that only an admin gets anything but a 404.
var adminRoutes = []route{
	{pattern: "GET /admin", handle: showAdmin},
	{pattern: "POST /admin/invites", handle: mintInvite},
	{pattern: "POST /admin/invites/{id}/revoke", handle: revokeInvite},
	{pattern: "POST /admin/accounts/{handle}/suspend", handle: setSuspended(true)},
	{pattern: "POST /admin/accounts/{handle}/restore", handle: setSuspended(false)},
	{pattern: "POST /admin/accounts/{handle}/promote", handle: setAdmin(true)},
	{pattern: "POST /admin/accounts/{handle}/demote", handle: setAdmin(false)},
}

func showAdmin(v *visit) (err error) {
	p := page.AdminView{Me: v.me.Address, Project: v.field("project")}
	if p.Invites, err = admin.Invites(v.ctx, v.me); err != nil {
		return err
	}
	if p.Projects, err = project.Shareable(v.ctx, v.me); err != nil {
		return err
	}
	if p.Query, err = contact.Query(v.field("q")); err != nil {
		return err
	}
	if p.Accounts, err = admin.Accounts(v.ctx, v.me, p.Query, v.field("after"), accountsPerPage+1); err != nil {
		return err
	}
	if len(p.Accounts) > accountsPerPage {
		p.Accounts = p.Accounts[:accountsPerPage]
		p.After = p.Accounts[accountsPerPage-1].Address[1:]
	}
	return v.page("Admin", "admin", page.Admin(p))
}

func mintInvite(v *visit) error {
	code, err := admin.MintInvite(v.ctx, v.me, v.field("project"), v.field("label"))
	if err != nil {
		return err
	}
	v.w.Header().Set("HX-Trigger", "changed")
	return v.fragment(page.InviteLink(v.URL.String()+"/join?code="+code, v.field("project"), egress.IsLoopback(v.URL.Hostname())))
}

func revokeInvite(v *visit) error {
	return v.changed(admin.RevokeInvite(v.ctx, v.me, v.rowNumber()))
}

func setSuspended(suspended bool) func(*visit) error {
	return func(v *visit) error {
		return v.changed(admin.SetSuspended(v.ctx, v.me, "@"+strings.ToLower(v.r.PathValue("handle")), suspended))
	}
}

func setAdmin(isAdmin bool) func(*visit) error {
	return func(v *visit) error {
		person := "@" + strings.ToLower(v.r.PathValue("handle"))
		if err := admin.SetAdmin(v.ctx, v.me, person, isAdmin); err != nil || isAdmin || person != v.me.Address {
			return v.changed(err)
		}
		return v.goTo("/")
	}
}
