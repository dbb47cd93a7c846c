package mcp

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/refusal"
)

// arguments reads what a model sent. Models often get JSON types wrong, so another type is accepted
// wherever its meaning is clear. The first problem is kept in err.
type arguments struct {
	values map[string]any
	err    error
}

func readArguments(raw []byte, params []param) *arguments {
	var values map[string]any
	if len(raw) > 0 {
		err := json.Unmarshal(raw, &values)
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return &arguments{err: refusal.New(refusal.Invalid, "The arguments cannot be read: %q.", syntax.Err.Error())}
		} else if err != nil {
			return &arguments{err: refusal.New(refusal.Invalid, "The arguments must be a JSON object, with numbers in range.")}
		}
	}
	return checked(values, params)
}

func checked(values map[string]any, params []param) *arguments {
	a := &arguments{values: values}
	for name := range values {
		if !slices.ContainsFunc(params, func(p param) bool { return p.name == name }) {
			known := make([]string, len(params))
			for i, p := range params {
				known[i] = p.name
			}
			a.fail(refusal.New(refusal.Invalid, "There is no argument %.40q.", name).Then("Use %s.", strings.Join(known, ", ")))
		}
	}
	for _, p := range params {
		if p.required && values[p.name] == nil {
			a.fail(refusal.New(refusal.Invalid, "%q is missing.", p.name))
		}
	}
	return a
}

func (a *arguments) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *arguments) wrongType(name, want string) {
	a.fail(refusal.New(refusal.Invalid, "%q must be %s.", name, want))
}

// exact is for text that is never reinterpreted, such as a body.
func (a *arguments) exact(name string) string {
	value, ok := a.values[name].(string)
	if !ok && a.values[name] != nil {
		a.wrongType(name, "a string")
	}
	return value
}

// text also takes a whole number that JSON carries exactly, and drops surrounding space.
func (a *arguments) text(name string) string {
	if value, ok := a.values[name].(float64); ok && isWhole(value) {
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return strings.TrimSpace(a.exact(name))
}

func isWhole(value float64) bool { return value == math.Trunc(value) && math.Abs(value) < 1<<53 }

// word is text from a fixed set, in any letter case.
func (a *arguments) word(name string) string { return strings.ToLower(a.text(name)) }

func (a *arguments) number(name string, absent, least, most int) int {
	value, ok := a.values[name].(float64)
	if typed, isText := a.values[name].(string); isText && strings.TrimSpace(typed) != "" {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
		value, ok = parsed, err == nil
	} else if isText || a.values[name] == nil {
		return absent
	}
	if !ok || !isWhole(value) || value < float64(least) || value > float64(most) {
		a.fail(refusal.New(refusal.Invalid, "%q must be a whole number from %d to %d.", name, least, most))
	}
	return int(value)
}

func (a *arguments) flag(name string) bool {
	value := a.values[name]
	if typed, ok := value.(string); ok {
		value = strings.ToLower(strings.TrimSpace(typed))
	}
	switch value {
	case true, "true", 1.0, "1":
		return true
	case false, "false", 0.0, "0", "", nil:
	default:
		a.wrongType(name, "true or false")
	}
	return false
}

// items also takes one item alone, and a list that was encoded as a string.
func (a *arguments) items(name string) []any {
	switch value := a.values[name].(type) {
	case nil:
		return nil
	case []any:
		return value
	case string:
		var decoded []any
		if strings.TrimSpace(value) == "" || json.Unmarshal([]byte(value), &decoded) == nil {
			return decoded
		}
	}
	return []any{a.values[name]}
}

// names is a list of addresses or ids, which may be run together with commas.
func (a *arguments) names(name string) (names []string) {
	for _, item := range a.items(name) {
		joined, ok := item.(string)
		if !ok {
			a.wrongType(name, "a list of strings")
		}
		for one := range strings.SplitSeq(joined, ",") {
			if strings.ContainsFunc(one, func(r rune) bool { return !unicode.IsSpace(r) }) {
				names = append(names, one)
			}
		}
	}
	return names
}

// id is uuid.Nil if the argument is absent.
func (a *arguments) id(name, what string) uuid.UUID {
	typed := a.text(name)
	if typed == "" {
		return uuid.Nil
	}
	id, err := message.ParseID(what, typed)
	a.fail(err)
	return id
}

func (a *arguments) size() message.Size {
	return message.Size{Messages: a.number("limit", defaultLimit, 1, maxLimit), Chars: resultChars}
}
