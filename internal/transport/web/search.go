package web

import (
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/search"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

var searchRoutes = []route{{pattern: "GET /search", handle: searchMessages}}

func searchMessages(v *visit) (err error) {
	found := page.Found{
		Typed: v.field("q"), After: v.field("after"),
		SearchFilters: message.SearchFilters{From: v.field("from"), Project: v.field("project"), Pinned: v.ticked("pinned")},
	}
	if found.Thread, err = v.optionalID("thread", "thread"); err != nil {
		return err
	}
	if found.Thread == uuid.Nil {
		if found.Projects, err = project.List(v.ctx, v.me); err != nil {
			return err
		}
	}
	if found.Words, err = search.ParseQuery(found.Typed); err == nil && found.IsAsked() {
		found.Page, err = v.Relay.Search(v.ctx, v.me, message.SearchQuery{
			Words: found.Words, SearchFilters: found.SearchFilters, Thread: found.Thread, After: found.After, Size: message.Size{Messages: rowsPerPage},
		})
	}
	if refusal.Is(err, refusal.Invalid) || refusal.Is(err, refusal.TooLarge) { // the form stays, to be corrected
		found.Problem = refusal.From(v.ctx, err).Error()
	} else if err != nil {
		return err
	}
	// The words stay out of the title, which the browser shows to anyone who passes by.
	return v.page("Search", "search", page.Search(found))
}
