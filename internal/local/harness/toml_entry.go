package harness

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

const tomlServers, tomlHeaders = "mcp_servers", "http_headers"

var bareKey = regexp.MustCompile(`^[\w-]+$`)

// statement is the lines of one table heading or one key and its value.
type statement struct {
	path       []string
	isHeading  bool
	start, end int
}

func (s statement) isUnder(path ...string) bool {
	return len(s.path) >= len(path) && slices.Equal(s.path[:len(path)], path)
}

// setTOMLEntry edits lines, since encoding the file again would lose its comments.
func setTOMLEntry(text, name string, change func(existing object) object) (string, error) {
	settings, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	existing, _ := lookUp(settings, tomlServers, name).(object)
	wanted, newline := change(existing), newlineOf(text)
	keys := differingKeys(existing, wanted)
	if len(keys) == 0 {
		return text, nil
	}
	if existing == nil {
		if text != "" {
			text = endLine(text, newline) + newline
		}
		text += "[" + tomlServers + "." + name + "]" + newline
	}
	var lines strings.Builder
	for _, key := range keys {
		text = withoutStatements(text, tomlServers, name, key)
		for _, line := range tomlLines(tomlKey(key), wanted[key]) {
			lines.WriteString(line + newline)
		}
	}
	for _, s := range statements(text) {
		if s.isHeading && slices.Equal(s.path, []string{tomlServers, name}) {
			return checkTOML(endLine(text[:s.end], newline)+lines.String()+text[s.end:], name, true)
		}
	}
	return "", errTOMLShape
}

// tomlLines gives each value in a table a line of its own, with a dotted key.
func tomlLines(key string, value any) (lines []string) {
	switch value := value.(type) {
	case nil:
	case object:
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			lines = append(lines, tomlLines(key+"."+tomlKey(inner), value[inner])...)
		}
	default:
		lines = []string{key + " = " + tomlValue(value)}
	}
	return lines
}

// tomlValue relies on JSON's strings, numbers and booleans being TOML's too.
func tomlValue(value any) string {
	var parts []string
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			parts = append(parts, tomlValue(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case object:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, tomlKey(key)+" = "+tomlValue(value[key]))
		}
		return "{ " + strings.Join(parts, ", ") + " }"
	}
	return encode(value, "", "")
}

func tomlKey(key string) string {
	if bareKey.MatchString(key) {
		return key
	}
	return encode(key, "", "")
}

func removeTOMLEntry(text, name string) (string, error) {
	if _, err := decodeTOML(text); err != nil {
		return "", err
	}
	return checkTOML(withoutStatements(text, tomlServers, name), name, false)
}

var errTOMLShape = errors.New("its servers are not written as [mcp_servers.NAME] tables")

func checkTOML(text, name string, wantEntry bool) (string, error) {
	if settings, err := decodeTOML(text); err != nil || (lookUp(settings, tomlServers, name) != nil) != wantEntry {
		return "", errTOMLShape
	}
	return text, nil
}

func decodeTOML(text string) (settings object, err error) {
	err = toml.Unmarshal([]byte(text), &settings)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		err = fmt.Errorf("line %d: %w", line, err)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid TOML (%w)", err)
	}
	return settings, nil
}

func withoutStatements(text string, path ...string) string {
	for _, s := range slices.Backward(statements(text)) {
		if !s.isUnder(path...) {
			continue
		}
		before := text[:s.start]
		if newline := newlineOf(text); s.isHeading && strings.HasSuffix(before, newline+newline) {
			before = strings.TrimSuffix(before, newline)
		}
		text = before + text[s.end:]
	}
	return text
}

// statements reads valid TOML. Each statement ends with the last line before the next one, or
// before a comment on a line of its own, that is not blank.
func statements(text string) (found []statement) {
	parser := unstable.Parser{KeepComments: true}
	parser.Reset([]byte(text))
	var table []string
	for parser.NextExpression() {
		node := parser.Expression()
		s, offset := statement{isHeading: node.Kind == unstable.Table || node.Kind == unstable.ArrayTable}, node.Raw.Offset
		if node.Kind != unstable.Comment {
			for keys := node.Key(); keys.Next(); {
				s.path, offset = append(s.path, string(keys.Node().Data)), keys.Node().Raw.Offset
			}
		}
		if s.isHeading {
			table = s.path
		} else if s.path != nil {
			s.path = slices.Concat(table, s.path)
		}
		s.start = strings.LastIndexByte(text[:offset], '\n') + 1
		found = append(found, s)
	}
	limit := len(text)
	for i := range slices.Backward(found) {
		last := len(strings.TrimRight(text[:limit], blank))
		found[i].end = limit
		if rest := strings.IndexByte(text[last:limit], '\n'); rest >= 0 {
			found[i].end = last + rest + 1
		}
		limit = found[i].start
	}
	return found
}
