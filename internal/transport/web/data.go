package web

import (
	"crypto/rand"
	"log/slog"
	"strings"
	"time"

	"parley/internal/auth/signin"
	"parley/internal/core/project"
	"parley/internal/owner/export"
	"parley/internal/owner/queue"
	"parley/internal/transport/web/page"
)

var dataRoutes = []route{
	{pattern: "GET /settings/data", handle: showData},
	{pattern: "GET /settings/data/export", handle: exportData},
	{pattern: "POST /settings/data/delete", handle: deleteAccount},
	{pattern: "GET /deleted", handle: showDeleted, public: true},
}

// deletedMark begins the cookie of a browser that has just deleted its account.
const deletedMark = "deleted-"

func showData(v *visit) error {
	progress, err := queue.ProgressOf(v.ctx, v.me)
	if err != nil {
		return err
	}
	ways, err := v.SignIn.Ways(v.ctx, v.me)
	if err != nil {
		return err
	}
	bequests, err := project.Bequests(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.page("Your data", "settings", page.Data(v.me.Address, progress.Admin, ways, bequests))
}

func exportData(v *visit) error {
	ways, err := v.SignIn.Ways(v.ctx, v.me)
	if err != nil {
		return err
	}
	if !ways.Proven {
		return v.goTo("/settings/data")
	}
	v.w.Header().Set("Content-Type", "application/zip")
	v.w.Header().Set("Content-Disposition", `attachment; filename="parley-`+v.me.Address[1:]+"-"+time.Now().UTC().Format(time.DateOnly)+`.zip"`)
	v.w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
	if err := export.Write(v.ctx, v.Gate, v.me, v.w); err != nil {
		if v.ctx.Err() == nil {
			slog.ErrorContext(v.ctx, "an export failed", "error", err)
		}
		v.abort()
	}
	return nil
}

func deleteAccount(v *visit) error {
	if err := signin.DeleteAccount(v.ctx, v.me, v.field("confirm"), v.field("successor")); err != nil {
		return err
	}
	v.setCookie(deletedMark + rand.Text())
	return v.goTo("/deleted")
}

func showDeleted(v *visit) error {
	if !strings.HasPrefix(v.cookie(), deletedMark) {
		return v.goTo("/signin")
	}
	return v.standalone("Your account is deleted", page.AccountDeleted())
}
