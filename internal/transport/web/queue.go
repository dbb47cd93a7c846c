package web

import (
	"slices"

	"parley/internal/transport/web/page"
)

var queueRoutes = []route{{pattern: "GET /{$}", handle: showQueue}}

// cardSources each give one kind of card. queue.GlanceOf counts the same kinds, and the rule
// cards_of lists them for notifications.
var cardSources = []func(*visit) ([]page.Card, error){
	questionCards,
	contactRequestCards,
	newsCards,
	invitationCards,
	greetingCards,
	reviewCards,
	requestCards,
	pauseCards,
}

func showQueue(v *visit) error {
	var cards []page.Card
	for _, source := range cardSources {
		more, err := source(v)
		if err != nil {
			return err
		}
		cards = append(cards, more...)
	}
	// Oldest first, so that a new card never moves the one that is about to be tapped.
	slices.SortStableFunc(cards, func(a, b page.Card) int { return a.At.Compare(b.At) })
	steps, err := checklist(v)
	if err != nil {
		return err
	}
	return v.page("Needs you", "needs", page.Queue(steps, cards))
}
