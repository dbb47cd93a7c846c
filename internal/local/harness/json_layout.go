package harness

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

const blank = " \t\r\n"

func members(node *hujson.Value) []hujson.ObjectMember {
	if node != nil {
		if parent, ok := node.Value.(*hujson.Object); ok {
			return parent.Members
		}
	}
	return nil
}

func elements(list *hujson.Value) []hujson.Value { return list.Value.(*hujson.Array).Elements }

// memberIndex gives the last member with this name, which is the one that harnesses use.
func memberIndex(node *hujson.Value, key string) int {
	for i, member := range slices.Backward(members(node)) {
		if member.Name.Value.(hujson.Literal).String() == key {
			return i
		}
	}
	return -1
}

// isEmpty is false for an object or list that holds a comment.
func isEmpty(node *hujson.Value) bool {
	return strings.Trim(hujson.Value{Value: node.Value}.String(), "{}[]"+blank) == ""
}

// gaps gives the space and comments before each item of an object or list, and then before its
// closing bracket; and what follows its last item, which is not nil if there is a trailing comma.
func gaps(node *hujson.Value) (before []*hujson.Extra, afterLast *hujson.Extra) {
	switch parent := node.Value.(type) {
	case *hujson.Object:
		for i := range parent.Members {
			before, afterLast = append(before, &parent.Members[i].Name.BeforeExtra), &parent.Members[i].Value.AfterExtra
		}
		before = append(before, &parent.AfterExtra)
	case *hujson.Array:
		for i := range parent.Elements {
			before, afterLast = append(before, &parent.Elements[i].BeforeExtra), &parent.Elements[i].AfterExtra
		}
		before = append(before, &parent.AfterExtra)
	}
	return before, afterLast
}

func (d *document) lineAt(depth int) string { return d.newline + strings.Repeat(d.indent, depth) }

func (d *document) render(value any, depth int) hujson.Value {
	text := encode(value, strings.Repeat(d.indent, depth), d.indent)
	rendered, _ := hujson.Parse([]byte(strings.ReplaceAll(text, "\n", d.newline)))
	return rendered
}

// add appends to an object or list, on a line of its own and after any closing comment.
func (d *document) add(node *hujson.Value, depth int, key string, value any) {
	before, afterLast := gaps(node)
	closing := before[len(before)-1]
	comments := strings.TrimRight(string(*closing), blank)
	*closing = (*closing)[len(comments):]
	if afterLast == nil && !slices.Contains(*closing, '\n') {
		*closing = hujson.Extra(d.lineAt(depth))
	}
	item, lead := d.render(value, depth+1), hujson.Extra(comments+d.lineAt(depth+1))
	if afterLast != nil && *afterLast != nil {
		item.AfterExtra = hujson.Extra{}
	}
	switch parent := node.Value.(type) {
	case *hujson.Object:
		item.BeforeExtra = hujson.Extra(" ")
		name := hujson.Value{BeforeExtra: lead, Value: hujson.String(key)}
		parent.Members = append(parent.Members, hujson.ObjectMember{Name: name, Value: item})
	case *hujson.Array:
		item.BeforeExtra = lead
		parent.Elements = append(parent.Elements, item)
	}
}

// cut takes an item out of an object or list, and keeps the comments round it.
func cut(node *hujson.Value, i int) {
	before, afterLast := gaps(node)
	hadTrailingComma := *afterLast != nil
	comments, next := strings.TrimRight(string(*before[i]), blank), string(*before[i+1])
	if comments != "" && !strings.HasPrefix(strings.TrimLeft(next, " \t\r"), "\n") {
		// What follows must not become part of a line comment.
		comments = string(*before[i])
	}
	if len(before) == 2 && strings.Trim(comments+next, blank) == "" {
		next = ""
	}
	*before[i+1] = hujson.Extra(comments + next)
	switch parent := node.Value.(type) {
	case *hujson.Object:
		parent.Members = slices.Delete(parent.Members, i, i+1)
	case *hujson.Array:
		parent.Elements = slices.Delete(parent.Elements, i, i+1)
	}
	switch before, afterLast = gaps(node); {
	case afterLast == nil:
	case hadTrailingComma:
		*afterLast = append(hujson.Extra{}, *afterLast...)
	default:
		closing := before[len(before)-1]
		*closing, *afterLast = slices.Concat(*afterLast, *closing), nil
	}
}
