package service

import (
	"slices"

	"parley/internal/api"
	"parley/internal/core/agent"
)

// cardBytes is what all the cards in a result share. One whole card of plain text fits.
const cardBytes = 13_000

// searchedCards is how many cards are opened. They are sealed, so no index can find one.
func searchedCards(query string) int {
	if query == "" {
		return listedRecipients
	}
	return 500
}

// addCards gives each agent its card, or as much of it as fits in an equal share. Skills that match the query are kept first.
func addCards(agents []api.Party, cards map[string]agent.Card, query string) {
	var carded []*api.Party
	for i := range agents {
		if _, ok := cards[agents[i].Address]; ok {
			carded = append(carded, &agents[i])
		}
	}
	for _, party := range carded {
		card, share := cards[party.Address], cardBytes/len(carded)
		var matching, others []api.Skill
		for _, skill := range card.Skills {
			if skill.Matches(query) {
				matching = append(matching, api.Skill(skill))
			} else {
				others = append(others, api.Skill(skill))
			}
		}
		text := api.CardText{Description: card.Description, Skills: slices.Concat(matching, others)}
		if party.Truncated = encodedSize(text) > share; party.Truncated {
			text.Description = leading(text.Description, share/2)
			for i := range text.Skills {
				text.Skills[i].Description = leading(text.Skills[i].Description, share/8)
			}
			text.Skills, _ = within(new(budget(share-encodedSize(text.Description))), text.Skills)
		}
		safety := card.Screen()
		party.Untrusted, party.SafetyScore, party.SafetyFlags = text, &safety.Score, safety.Flags
	}
}
