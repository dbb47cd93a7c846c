package agent

import (
	"context"
	"slices"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/keyring"
)

// DirectoryCards opens the cards of up to limit agents in the caller's directory, by address. Those whose
// address holds query come first, and then the nearest relations.
func DirectoryCards(ctx context.Context, me *caller.Caller, query string, limit int) (map[string]Card, error) {
	rows, err := db.Rows[struct {
		Agent  string
		Sealed []byte
		Vault  caller.WrappedVault
	}](ctx, me.DB, `SELECT * FROM directory_cards($1, $2)`, query, limit)
	if err != nil {
		return nil, err
	}
	cards := make(map[string]Card, len(rows))
	for _, row := range rows {
		vault, err := me.Unwrap(row.Vault)
		if err != nil {
			return nil, err
		}
		if cards[row.Agent], err = keyring.JSON[Card](vault.Open([]byte(row.Agent), cardField, row.Sealed)); err != nil {
			return nil, err
		}
	}
	return cards, nil
}

// Matches reports whether the card holds every word of a lower-case query.
func (c Card) Matches(query string) bool { return holdsAll(c.Description+"\n"+c.SkillLines(), query) }

// Matches reports whether the skill holds every word of a lower-case query.
func (s Skill) Matches(query string) bool { return holdsAll(s.Name+"\n"+s.Description, query) }

func holdsAll(text, query string) bool {
	text = strings.ToLower(text)
	return !slices.ContainsFunc(strings.Fields(query), func(word string) bool { return !strings.Contains(text, word) })
}
