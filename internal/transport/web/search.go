package web

import (
	"parley/internal/core/message"
	"parley/internal/core/search"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

var searchRoutes = []route{{pattern: "GET /search", handle: searchMessages}}

func searchMessages(v *visit) (err error) {
	found := page.Found{Typed: v.field("q"), After: v.field("after")}
	if found.Thread, err = v.optionalID("thread", "thread"); err != nil {
		return err
	}
	if found.Typed != "" {
		if found.Words, err = search.ParseQuery(found.Typed); err != nil {
			found.Problem = refusal.From(v.ctx, err).Error()
		} else if found.Page, err = v.Relay.Search(v.ctx, v.me, message.SearchQuery{
			Words: found.Words, Thread: found.Thread, After: found.After, Size: message.Size{Messages: rowsPerPage},
		}); err != nil {
			return err
		}
	}
	// The words stay out of the title, which the browser shows to anyone who passes by.
	return v.page("Search", "search", page.Search(found))
}
