package harness

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"parley/internal/jsonio"
)

type object = map[string]any

var firstIndent = regexp.MustCompile(`\n([ \t]+)"`)

// document is JSON, with or without comments, that changes only where it is edited.
// The first edit that does not fit the file's shape sets err.
type document struct {
	root                      hujson.Value
	original, indent, newline string
	err                       error
}

func parseDocument(text string) (*document, error) {
	d := &document{indent: "  ", newline: newlineOf(text)}
	if match := firstIndent.FindStringSubmatch(text); match != nil {
		d.indent = match[1]
	}
	root, err := hujson.Parse([]byte(text))
	if err != nil {
		// A file that is empty, or ends in a comment, may only lack its last line.
		for _, ending := range []string{"", "{}" + d.newline} {
			if whole, retryErr := hujson.Parse([]byte(endLine(text, d.newline) + ending)); retryErr == nil {
				root, err = whole, nil
				break
			}
		}
	}
	if err != nil {
		return nil, fmt.Errorf("it is not valid JSON (%s)", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if root.Value.Kind() != '{' {
		return nil, errors.New("it is not a JSON object")
	}
	d.root, d.original = root, root.String()
	return d, nil
}

func (d *document) String() string { return d.root.String() }

func (d *document) find(path ...string) *hujson.Value {
	node := &d.root
	for _, key := range path {
		i := memberIndex(node, key)
		if i < 0 {
			return nil
		}
		node = &members(node)[i].Value
	}
	return node
}

func (d *document) get(path ...string) any { return decode(d.find(path...)) }

func (d *document) set(path []string, value any) {
	node := &d.root
	for depth, key := range path {
		if node.Value.Kind() == 'n' {
			node.Value = &hujson.Object{}
		}
		if node.Value.Kind() != '{' {
			d.err = fmt.Errorf("%q is not an object", strings.Join(path[:depth], "."))
			return
		}
		if memberIndex(node, key) < 0 {
			d.add(node, depth, key, nil)
		}
		node = &members(node)[memberIndex(node, key)].Value
	}
	d.replace(node, len(path), value)
}

func (d *document) replace(node *hujson.Value, depth int, value any) {
	if fresh := d.render(value, depth); !reflect.DeepEqual(decode(node), decode(&fresh)) {
		node.Value = fresh.Value
	}
}

// drop takes key out of the object at path.
func (d *document) drop(path []string, key string) (dropped bool) {
	parent := d.find(path...)
	for i := memberIndex(parent, key); i >= 0; i = memberIndex(parent, key) {
		cut(parent, i)
		dropped = true
	}
	return dropped
}

// remove also takes out each object that this leaves empty.
func (d *document) remove(path ...string) {
	parent := path[:len(path)-1]
	if d.drop(parent, path[len(parent)]) && len(parent) > 0 && isEmpty(d.find(parent...)) {
		d.remove(parent...)
	}
}

// setItem leaves value as the only item of the list at path that isOurs, in the place of the
// first; a nil value leaves none. It looks inside groups of hooks too.
func (d *document) setItem(path []string, value any, isOurs func(any) bool) {
	if value != nil && d.get(path...) == nil {
		d.set(path, []any{})
	}
	list := d.find(path...)
	if list == nil || list.Value.Kind() != '[' {
		if list != nil && value != nil {
			d.err = fmt.Errorf("%q is not a list", strings.Join(path, "."))
		}
		return
	}
	isTheirs := func(item any) bool { return !isOurs(item) }
	hadItems := len(elements(list)) > 0
	for i := 0; i < len(elements(list)); i++ {
		item := &elements(list)[i]
		group, _ := lookUp(decode(item), "hooks").([]any)
		switch {
		case slices.ContainsFunc(group, isTheirs):
			for j, hook := range slices.Backward(group) {
				if isOurs(hook) {
					cut(&members(item)[memberIndex(item, "hooks")].Value, j)
				}
			}
		case len(group) == 0 && isTheirs(decode(item)):
		case value != nil:
			d.replace(item, len(path)+1, value)
			value = nil
		default:
			cut(list, i)
			i--
		}
	}
	if value != nil {
		d.add(list, len(path), "", value)
	} else if hadItems && isEmpty(list) {
		d.remove(path...)
	}
}

func decode(node *hujson.Value) (value any) {
	if node != nil {
		plain := node.Clone()
		plain.Standardize()
		_ = json.Unmarshal(plain.Pack(), &value, jsonio.Lenient)
	}
	return value
}

// encode is for this package's own values, all of which have a JSON form.
func encode(value any, prefix, indent string) string {
	options := json.JoinOptions(jsonio.Stable, jsontext.EscapeForHTML(false))
	if indent != "" {
		options = json.JoinOptions(options, jsontext.WithIndentPrefix(prefix), jsontext.WithIndent(indent))
	}
	text, _ := json.Marshal(value, options)
	return string(text)
}
