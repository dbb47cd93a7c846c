package web

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"parley/internal/auth/caller"
	"parley/internal/overload"
	"parley/internal/owner/queue"
	"parley/internal/refusal"
	"parley/internal/transport/web/view"
)

// visit is one request to the website.
type visit struct {
	*Site
	w    http.ResponseWriter
	r    *http.Request
	ctx  context.Context
	me   *caller.Caller // nil on a public route
	body *overload.Body // likewise
}

func (v *visit) isChange() bool { return v.r.Method != http.MethodGet && v.r.Method != http.MethodHead }

// admit finds out who is visiting, and reads their form.
func (v *visit) admit(route route) (err error) {
	limit := int64(maxPublicFormBytes)
	if !route.public {
		if v.me, err = v.signedIn(); err != nil || route.takesFile {
			return err
		}
		limit = maxFormBytes
		if v.body, err = v.Gate.Limits.Admit(v.r, v.me.Account, limit); err != nil {
			return err
		}
		v.r.Body = v.body
	} else if v.r.ContentLength > limit {
		return overload.TooLarge(limit)
	}
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err = v.r.ParseForm()
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return overload.TooLarge(limit)
	} else if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused
	} else if err != nil {
		return refusal.New(refusal.Invalid, "The form or the address cannot be read.").Then("Reload the page and try again.")
	}
	return nil
}

func (v *visit) release() {
	if v.body != nil {
		v.body.Release()
	}
}

// page renders a signed-in page. The section marks its link in the navigation.
func (v *visit) page(title, section string, content templ.Component) error {
	glance, err := queue.GlanceOf(v.ctx, v.me)
	if err != nil {
		return err
	}
	frame := view.Frame{Title: title, Section: section, CSRF: v.antiForgeryToken(), Handle: v.me.Address, Admin: glance.Admin, NeedsYou: glance.Waiting, Unread: glance.Unread}
	return v.render(templ.WithChildren(v.ctx, content), http.StatusOK, view.Page(frame))
}

// standalone renders a page that stands outside the app, such as sign-in.
func (v *visit) standalone(title string, content templ.Component) error {
	return v.render(templ.WithChildren(v.ctx, content), http.StatusOK, view.Standalone(title, v.antiForgeryToken()))
}

// fragment answers with part of a page, for htmx to put in place.
func (v *visit) fragment(content templ.Component) error {
	return v.render(v.ctx, http.StatusOK, content)
}

// render buffers, so that a failure cannot leave half a page.
func (v *visit) render(ctx context.Context, status int, component templ.Component) error {
	var html bytes.Buffer
	if err := component.Render(ctx, &html); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = html.WriteTo(v.w) // the visitor may have gone
	return nil
}

// changed ends a change by refreshing the page, unless err says that it failed.
func (v *visit) changed(err error) error {
	if err == nil {
		v.w.Header().Set("HX-Trigger", "changed")
		v.w.WriteHeader(http.StatusNoContent)
	}
	return err
}

// goTo sends the browser to another page.
func (v *visit) goTo(address string) error {
	if v.isChange() {
		v.w.Header().Set("HX-Redirect", address)
		v.w.WriteHeader(http.StatusNoContent)
	} else {
		http.Redirect(v.w, v.r, address, http.StatusSeeOther)
	}
	return nil
}

func (v *visit) refuse(err error) {
	refused := refusal.From(v.ctx, err).ForPerson()
	isRefresh, isStream := v.r.Header.Get("X-Live") != "", v.r.Header.Get("Accept") == eventStream
	signedOut := refused.Code == refusal.Unauthenticated && !v.isChange()
	switch {
	// A page that outlives its sign-in is an ordinary thing, and no error.
	case signedOut && isStream:
		v.w.Header().Set("Content-Type", eventStream)
		v.sendEvent(signedOutEvent)
	case signedOut && isRefresh:
		_ = v.goTo("/signin")
	case v.isChange() || isRefresh || isStream || v.r.Header.Get("HX-Request") != "":
		http.Error(v.w, refused.Message+"\n"+refused.Next, refused.Status())
	case !signedOut:
		_ = v.render(v.ctx, refused.Status(), view.ErrorPage(refused.Message, refused.Next)) // nothing else could be shown
	case v.r.URL.Path == "/":
		_ = v.goTo("/signin")
	default:
		_ = v.goTo("/signin?next=" + url.QueryEscape(v.r.URL.RequestURI()))
	}
}
