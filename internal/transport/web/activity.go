package web

import (
	"cmp"
	"strconv"

	"parley/internal/owner/activity"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

const (
	entriesPerPage = 50
	newsLimit      = 100
)

var activityRoutes = []route{
	{pattern: "GET /activity", handle: showActivity},
	{pattern: "POST /activity/{id}/dismiss", handle: dismissNews},
}

func showActivity(v *visit) error {
	before, err := strconv.ParseInt(cmp.Or(v.field("before"), "0"), 10, 64)
	if err != nil {
		return refusal.NoSuch("page")
	}
	entries, more, err := activity.List(v.ctx, v.me, before, entriesPerPage)
	if err != nil {
		return err
	}
	return v.page("Activity", "activity", page.Activity(v.me.Address, entries, before != 0, more))
}

func dismissNews(v *visit) error {
	id, err := v.numberOf("news")
	if err != nil {
		return err
	}
	return v.changed(activity.Dismiss(v.ctx, v.me, id))
}

func newsCards(v *visit) ([]page.Card, error) {
	news, err := activity.News(v.ctx, v.me, newsLimit)
	cards := make([]page.Card, len(news))
	for i, entry := range news {
		cards[i] = page.Card{At: entry.At, View: page.NewsCard(v.me.Address, entry)}
	}
	return cards, err
}
