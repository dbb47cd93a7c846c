package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"parley/internal/api"
	"parley/internal/local/client"
)

type who struct {
	Name  string `arg:"" optional:"" help:"Only those with this in their name or on their card."`
	Query string `help:"The name, as a flag." placeholder:"NAME"`
	listing
}

func (c *who) Run(ctx context.Context) error {
	return callAndShow(ctx, c.listing, api.FindRecipients, given(client.Args{"query": cmp.Or(c.Name, c.Query)}), func(found api.Directory) {
		if len(found.People)+len(found.Agents)+len(found.Projects)+len(found.Sessions) == 0 {
			say("Nobody whom this agent may know of has such a name.")
		}
		if len(found.Sessions) > 0 || slices.ContainsFunc(found.Agents, hasCard) {
			say(marginNotice)
			fmt.Println()
		}
		for _, party := range slices.Concat(found.People, found.Agents) {
			showParty(party)
		}
		for _, project := range found.Projects {
			say("%s (project): you may %s", project.Project, project.Role)
			showFacts([][2]string{{"Members", strings.Join(project.Members, ", ")}})
			for _, seated := range project.Agents {
				say("Seat: %s may %s, and is %s", seated.Address, seated.Role, presenceWords(seated.Present, seated.Working))
			}
		}
		for _, session := range found.Sessions {
			showSession("Session", session)
		}
		showMore(found.More, "part of a name")
	})
}

func hasCard(party api.Party) bool {
	return party.Untrusted.Description != "" || len(party.Untrusted.Skills) > 0
}

func showParty(party api.Party) {
	standing := party.Relation
	if party.Present != nil && party.Working != nil {
		standing += ", " + presenceWords(*party.Present, *party.Working)
	}
	say("%s (%s): %s", party.Address, standing, cmp.Or(accessWords[party.Access], party.Access))
	showFacts([][2]string{{"Flagged", strings.Join(party.SafetyFlags, ", ")}})
	texts := [][2]string{{"Description", party.Untrusted.Description}}
	for _, skill := range party.Untrusted.Skills {
		texts = append(texts, [2]string{"Skill", strings.TrimSuffix(skill.Name+": "+skill.Description, ": ")})
	}
	showTexts(texts)
}

func presenceWords(present, working bool) string {
	switch {
	case working:
		return "working on a task"
	case present:
		return "present"
	}
	return "away"
}

var accessWords = map[string]string{
	"yes":      "you may write",
	"review":   "you may write, and your owner reviews it",
	"no_grant": "your owner has given no grant",
	"blocked":  "your owner has blocked them",
}
