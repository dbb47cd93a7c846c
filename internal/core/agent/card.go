package agent

import (
	"context"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/core/screen"
	"parley/internal/input/plaintext"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	cardField           = "agent card"
	maxDescriptionBytes = 2 << 10
	maxSkills           = 20
	maxSkillNameChars   = 80
	maxSkillChars       = 400
)

// Card is what an owner says of an agent on its A2A card.
type Card struct {
	Description string
	Skills      []Skill
}

// Skill is one thing that an agent can do.
type Skill struct{ Name, Description string }

// SetCard replaces an agent's card. skills has one on each line, as "name: description".
func SetCard(ctx context.Context, me *caller.Caller, agent, description, skills string) (err error) {
	card := Card{Description: strings.TrimSpace(description)}
	if err := plaintext.Block("description", card.Description, maxDescriptionBytes); err != nil {
		return refusal.From(ctx, err).Then("Shorten or correct it.")
	}
	if card.Skills, err = parseSkills(skills); err != nil {
		return err
	}
	plain, err := json.Marshal(card, jsonio.Stable)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "set_agent_card($1, $2)", agent, me.Vault.Seal([]byte(agent), cardField, plain))
}

func parseSkills(text string) (skills []Skill, err error) {
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) == "" {
			continue
		} else if len(skills) == maxSkills {
			return nil, refusal.New(refusal.TooLarge, "A card can list at most %d skills.", maxSkills).Then("Leave some out.")
		}
		var skill Skill
		name, description, _ := strings.Cut(line, ":")
		if skill.Name, err = plaintext.Line("skill's name", name, maxSkillNameChars); err != nil {
			return nil, err
		} else if skill.Name == "" {
			return nil, refusal.New(refusal.Invalid, "Skill %d has no name.", len(skills)+1).Then("Write it as name: description.")
		}
		if skill.Description, err = plaintext.Line("skill's description", description, maxSkillChars); err != nil {
			return nil, err
		}
		skills = append(skills, skill)
	}
	return skills, nil
}

// SkillLines is the card's skills as SetCard takes them.
func (c Card) SkillLines() string {
	lines := make([]string, len(c.Skills))
	for i, skill := range c.Skills {
		if lines[i] = skill.Name; skill.Description != "" {
			lines[i] += ": " + skill.Description
		}
	}
	return strings.Join(lines, "\n")
}

// Screen scores all of the card. That is done as it is read, so older cards get today's rules.
func (c Card) Screen() screen.Result {
	texts := []string{c.Description}
	for _, skill := range c.Skills {
		texts = append(texts, skill.Name+": "+skill.Description)
	}
	return screen.Texts(texts...)
}

// CardOf returns an agent's card if me may see it. me is nil for the public.
func CardOf(ctx context.Context, gate *caller.Gate, me *caller.Caller, agent string) (card Card, err error) {
	scope := gate.DB.Anonymous()
	if me != nil {
		scope = me.DB
	}
	var stored struct {
		Sealed []byte              `json:"sealed"`
		Vault  caller.WrappedVault `json:"vault"`
	}
	if err := scope.Call(ctx, &stored, "agent_card($1)", agent); err != nil || stored.Sealed == nil {
		return card, err
	}
	vault, err := gate.Unwrap(stored.Vault)
	if err != nil {
		return card, err
	}
	return keyring.JSON[Card](vault.Open([]byte(agent), cardField, stored.Sealed))
}

// Endpoint is the URL of an agent's A2A endpoint on the server at public.
func Endpoint(public *url.URL, agent string) string { return public.String() + "/a2a/" + agent[1:] }
