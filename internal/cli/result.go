package cli

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/api"
	"parley/internal/local/client"
)

// callAndShow is the whole of a command that calls one tool.
func callAndShow[Args, Result any](ctx context.Context, flags listing, tool api.Typed[Args, Result], args client.Args, show func(Result)) error {
	return flags.with(func(parley *client.Client) error {
		var result jsontext.Value
		if err := parley.Call(ctx, tool.Name, args, &result); err != nil {
			return err
		}
		return showResult(result, flags.JSON, show)
	})
}

// showResult prints JSON as the server gave it, so a newer server's fields are kept.
func showResult[Result any](encoded jsontext.Value, asJSON bool, show func(Result)) error {
	if asJSON {
		return printJSON(encoded)
	}
	var result Result
	if err := json.Unmarshal(encoded, &result); err != nil {
		return err
	}
	show(result)
	return nil
}

// showFacts prints those of the named values that are not empty. None may be a user's text.
func showFacts(facts [][2]string) {
	for _, fact := range facts {
		if fact[1] != "" {
			say("%s: %s", fact[0], fact[1])
		}
	}
}

// showTexts is showFacts for what users wrote.
func showTexts(texts [][2]string) {
	for _, text := range texts {
		if text[1] != "" {
			say("%s:", text[0])
			quote(text[1])
		}
	}
}
