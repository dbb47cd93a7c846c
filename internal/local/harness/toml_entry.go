package harness

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"

	"parley/internal/input/address"
)

const tomlServers, tomlHeaders = "mcp_servers", "http_headers"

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
func setTOMLEntry(text, endpoint, session string) (string, error) {
	settings, err := decodeTOML(text)
	if err != nil {
		return "", err
	}
	existing, _ := lookUp(settings, tomlServers, entryName).(object)
	if existing["url"] == endpoint && lookUp(existing, tomlHeaders, address.SessionHeader) == session {
		return text, nil
	}
	newline, headers := newlineOf(text), object{}
	if kept, ok := existing[tomlHeaders].(object); ok && existing["url"] == endpoint {
		headers = kept
	}
	headers[address.SessionHeader] = session
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		pairs = append(pairs, encode(name, "", "")+" = "+encode(headers[name], "", ""))
	}
	headersLine := tomlHeaders + " = { " + strings.Join(pairs, ", ") + " }" + newline

	if existing["url"] == endpoint {
		text = withoutStatements(text, tomlServers, entryName, tomlHeaders)
		for _, s := range statements(text) {
			if s.isHeading && slices.Equal(s.path, []string{tomlServers, entryName}) {
				return checkTOML(endLine(text[:s.end], newline)+headersLine+text[s.end:], true)
			}
		}
		return "", errTOMLShape
	}
	if text, err = removeTOMLEntry(text); err != nil {
		return "", err
	}
	if text != "" {
		text = endLine(text, newline) + newline
	}
	return checkTOML(text+"["+tomlServers+"."+entryName+"]"+newline+"url = "+encode(endpoint, "", "")+newline+headersLine, true)
}

func removeTOMLEntry(text string) (string, error) {
	if _, err := decodeTOML(text); err != nil {
		return "", err
	}
	return checkTOML(withoutStatements(text, tomlServers, entryName), false)
}

var errTOMLShape = errors.New("its servers are not written as [mcp_servers.NAME] tables")

func checkTOML(text string, wantEntry bool) (string, error) {
	if settings, err := decodeTOML(text); err != nil || (lookUp(settings, tomlServers, entryName) != nil) != wantEntry {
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
