package api

import (
	"encoding/base64"
	"errors"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"parley/internal/refusal"
)

// Arguments is what a caller sent, as JSON decodes it.
type Arguments = map[string]any

// addedByHarnesses is the arguments that harnesses put in every tool's schema for their own use, and
// then pass on. Any other unknown one is refused, since ignoring "cc" or "replyto" would lose what was meant.
var addedByHarnesses = []string{
	"wait_for_previous", "waitForPreviousTools", "toolAction", "toolSummary", "toolCallId", "explanation", "random_string",
	"task_progress", "security_risk", "request_heartbeat", "_meta",
}

// ParseArguments decodes a JSON object. Nothing at all is an empty one.
func ParseArguments(raw []byte) (arguments Arguments, err error) {
	if len(raw) == 0 {
		return nil, nil
	}
	err = json.Unmarshal(raw, &arguments)
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return nil, refusal.New(refusal.Invalid, "The arguments cannot be read: %q.", syntax.Err.Error())
	} else if err != nil {
		return nil, refusal.New(refusal.Invalid, "The arguments must be a JSON object, with numbers in range.")
	}
	return arguments, nil
}

// Read fills the struct that params describe. Models often get JSON types wrong and fill in what they
// do not need, so another type is accepted wherever its meaning is clear, and an empty value is as good as none.
func Read[Args any](params []Param, arguments Arguments) (args Args, err error) {
	err = readObject(params, arguments, reflect.ValueOf(&args).Elem())
	return args, err
}

func readObject(params []Param, arguments Arguments, into reflect.Value) error {
	for name := range arguments {
		if !slices.ContainsFunc(params, func(p Param) bool { return p.Name == name }) && !slices.Contains(addedByHarnesses, name) {
			known := make([]string, len(params))
			for i, p := range params {
				known[i] = p.Name
			}
			return refusal.New(refusal.Invalid, "There is no argument %.40q.", name).Then("Use %s.", strings.Join(known, ", "))
		}
	}
	for i := range params {
		p := &params[i]
		value := arguments[p.Name]
		if value == nil && p.Required {
			return p.missing()
		}
		if err := p.read(value, into.FieldByIndex(p.index)); err != nil {
			return err
		}
	}
	return nil
}

func (p *Param) read(value any, field reflect.Value) (err error) {
	switch into := field.Addr().Interface().(type) {
	case *string:
		*into, err = p.text(value)
	case **string:
		if value != nil {
			*into = new("")
			**into, err = p.text(value)
		}
	case *int:
		*into, err = p.number(value)
	case *bool:
		*into, err = p.flag(value)
	case *uuid.UUID:
		*into, err = p.id(value)
	case *[]byte:
		*into, err = p.bytes(value)
	case *[]string:
		*into, err = p.texts(value)
	case *[]uuid.UUID:
		*into, err = p.ids(value)
	default:
		err = p.objects(value, field)
	}
	return err
}

func (p *Param) missing() error { return refusal.New(refusal.Invalid, "%q is missing.", p.Name) }

func (p *Param) mustBe(what string) error {
	return refusal.New(refusal.Invalid, "%q must be %s.", p.Name, what)
}

// text also takes a whole number that JSON carries exactly, and drops surrounding space.
func (p *Param) text(value any) (string, error) {
	if number, ok := value.(float64); ok && !p.exact && isWhole(number) {
		return strconv.FormatFloat(number, 'f', -1, 64), nil
	}
	text, ok := value.(string)
	switch {
	case !ok && value != nil:
		return "", p.mustBe("a string")
	case p.exact:
		return text, nil
	case p.Schema.Enum != nil:
		text = strings.ToLower(text)
	}
	return strings.TrimSpace(text), nil
}

func isWhole(number float64) bool { return number == math.Trunc(number) && math.Abs(number) < 1<<53 }

func (p *Param) number(value any) (int, error) {
	if isEmpty(value) {
		return p.fallback, nil
	}
	number, ok := value.(float64)
	if typed, isText := value.(string); isText {
		parsed, err := strconv.ParseFloat(strings.TrimSpace(typed), 64)
		number, ok = parsed, err == nil
	}
	switch {
	case !ok || number != math.Trunc(number):
		return 0, p.mustBe("a whole number")
	case number < float64(p.minimum):
		return 0, p.mustBe("at least " + strconv.Itoa(p.minimum))
	case number == 0:
		return p.fallback, nil
	}
	return int(min(number, float64(p.maximum))), nil
}

func (p *Param) flag(value any) (bool, error) {
	if typed, ok := value.(string); ok {
		value = strings.ToLower(strings.TrimSpace(typed))
	}
	switch value {
	case true, "true", 1.0, "1":
		return true, nil
	case false, "false", 0.0, "0", "", nil:
		return false, nil
	}
	return false, p.mustBe("true or false")
}

var shortenedID = regexp.MustCompile(`^(…|\.\.\.)?[[:xdigit:]][[:xdigit:]-]{3,34}((…|\.\.\.)[[:xdigit:]-]*)?$`)

func (p *Param) id(value any) (uuid.UUID, error) {
	typed, err := p.text(value)
	if err != nil {
		return uuid.Nil, err
	}
	var id uuid.UUID
	if typed != "" {
		id, err = uuid.Parse(typed)
	}
	switch {
	case err != nil && shortenedID.MatchString(typed):
		return uuid.Nil, refusal.New(refusal.Invalid, "%q holds only part of an id.", p.Name).Then("Give the whole id, all 36 characters.")
	case err != nil:
		return uuid.Nil, refusal.NoSuch(p.of)
	case id == uuid.Nil && p.Required:
		return id, p.missing()
	}
	return id, nil
}

func (p *Param) ids(value any) ([]uuid.UUID, error) {
	texts, err := p.texts(value)
	ids := make([]uuid.UUID, len(texts))
	for i, text := range texts {
		if ids[i], err = p.id(text); err != nil {
			break
		}
	}
	return ids, err
}

// bytes reads base64 as programs write it: in either alphabet, wrapped or not, or as a data: URL.
func (p *Param) bytes(value any) ([]byte, error) {
	encoded, ok := value.(string)
	if value == nil {
		return nil, nil
	} else if !ok {
		return nil, p.mustBe("a string")
	}
	if encoded = strings.TrimSpace(encoded); strings.HasPrefix(encoded, "data:") {
		if _, data, found := strings.Cut(encoded, ";base64,"); found {
			encoded = data
		}
	}
	alphabet := base64.RawStdEncoding
	if strings.Contains(encoded, "-") || strings.Contains(encoded, "_") {
		alphabet = base64.RawURLEncoding
	}
	data, err := alphabet.DecodeString(strings.TrimRight(strings.ReplaceAll(encoded, " ", ""), "=\r\n"))
	if err != nil {
		return nil, p.mustBe("valid base64")
	}
	return data, nil
}

// texts is a list of names, which may be run together with commas, or of exact phrases.
func (p *Param) texts(value any) (texts []string, err error) {
	for _, item := range itemsIn(value) {
		text, ok := item.(string)
		if number, isNumber := item.(float64); isNumber && p.exact {
			text, ok = strconv.FormatFloat(number, 'f', -1, 64), true
		} else if flag, isFlag := item.(bool); isFlag && p.exact {
			text, ok = strconv.FormatBool(flag), true
		}
		switch {
		case !ok && item != nil:
			return nil, p.mustBe("a list of strings")
		case p.exact:
			texts = append(texts, text)
		default:
			texts = append(texts, strings.Split(text, ",")...)
		}
	}
	return slices.DeleteFunc(texts, func(text string) bool { return strings.TrimSpace(text) == "" }), nil
}

func (p *Param) objects(value any, list reflect.Value) error {
	for i, item := range itemsIn(value) {
		if isEmpty(item) {
			continue
		}
		fields, ok := item.(Arguments)
		if !ok {
			return p.mustBe("a list of objects")
		}
		object := reflect.New(list.Type().Elem()).Elem()
		if refused, ok := errors.AsType[*refusal.Error](readObject(p.fields, fields, object)); ok {
			return refusal.New(refused.Code, "Item %d of %q: %s", i+1, p.Name, refused.Message).Then("%s", refused.Next)
		}
		list.Set(reflect.Append(list, object))
	}
	return nil
}

// itemsIn also takes one item alone, and a list that was encoded as a string.
func itemsIn(value any) []any {
	switch value := value.(type) {
	case nil:
		return nil
	case []any:
		return value
	case string:
		var decoded []any
		if strings.HasPrefix(strings.TrimSpace(value), "[") && json.Unmarshal([]byte(value), &decoded) == nil {
			return decoded
		}
	}
	return []any{value}
}

func isEmpty(value any) bool {
	switch value := value.(type) {
	case string:
		return strings.TrimSpace(value) == ""
	case Arguments:
		for _, field := range value {
			if !isEmpty(field) {
				return false
			}
		}
		return true
	}
	return value == nil
}
