package service

import (
	"slices"

	"github.com/go-json-experiment/json"

	"parley/internal/api"
	"parley/internal/core/message"
)

const (
	// listBytes is what the lists of a result may take of api.MaxResultBytes, which leaves room for its other fields.
	listBytes = api.MaxResultBytes - 2000
	// A post to a large project has more recipients than a result can name.
	recipientBytes = 12_000
	// No direct message has more, and so many are within recipientBytes unless their names are very long.
	fewRecipients = 50
)

// budget is the bytes that are left in a result.
type budget int

// within returns as many leading items as the budget can pay for, and whether any were left out.
func within[T any](b *budget, items []T) ([]T, bool) {
	for i, item := range items {
		size := budget(encodedSize(item) + len(","))
		if size > *b {
			return items[:i], true
		}
		*b -= size
	}
	return items, false
}

func encodedSize(value any) int {
	encoded, _ := json.Marshal(value) // the transport reports what does not encode
	return len(encoded)
}

// listed returns the recipients that a result names, and how many it does not. Those whom the message
// has not reached are the last to be left out.
func listed(all []api.Recipient) (named []api.Recipient, unnamed int) {
	if len(all) <= fewRecipients {
		return all, 0
	}
	isReached := func(r api.Recipient) bool { return r.Outcome == "delivered" }
	named = slices.Concat(slices.DeleteFunc(slices.Clone(all), isReached), slices.DeleteFunc(slices.Clone(all), func(r api.Recipient) bool { return !isReached(r) }))
	named, _ = within(new(budget(recipientBytes)), named)
	return named, len(all) - len(named)
}

// leading returns the whole characters at the start of text that take at most limit bytes in JSON.
func leading(text string, limit int) string {
	const longestEscape = 6
	if len(text)*longestEscape <= limit {
		return text
	}
	whole := 0
	for at := range text {
		if limit -= message.JSONBytes(text[whole:at]); limit < 0 {
			return text[:whole]
		}
		whole = at
	}
	if limit < message.JSONBytes(text[whole:]) {
		return text[:whole]
	}
	return text
}

// firstChars returns the first count characters of text.
func firstChars(text string, count int) string {
	for at := range text {
		if count--; count < 0 {
			return text[:at]
		}
	}
	return text
}
