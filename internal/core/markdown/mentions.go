package markdown

import (
	"regexp"
	"strings"

	"parley/internal/input/address"
)

// candidate matches a whole URL, email address, path or word with an @ in it, so that an @ in the
// middle of one is not taken for a mention. Other scripts may touch a mention, as in 请@ben看.
var candidate = regexp.MustCompile(`://\S*|(?:[\w\p{Latin}/+=%]+-?)?@(?:` + withHost + `|[\w\p{Latin}\p{Mn}@/-]+(?:#` + sessionName + `)?)`)

const (
	withHost    = `[\w@/-]*[\w-]@[\w\p{Latin}\p{Mn}-]+(?:\.[\w\p{Latin}\p{Mn}-]+)*(?::[1-9]\d*)?`
	sessionName = `(?:[\w\p{Latin}\p{Mn}.-]*[\w\p{Latin}\p{Mn}]|\p{L}[\p{L}\p{M}\p{N}_-]*)`
)

// Mentions returns the addresses mentioned outside code, each once and in order of appearance. It
// does not know whether anyone has them. inCode is the others that are the whole of a code span:
// those mention nobody, though their author may well think so.
func Mentions(source string) (mentions, inCode []address.Address) {
	if !strings.Contains(source, "@") {
		return nil, nil
	}
	seen, nodes := map[address.Address]bool{}, Parse(source)
	add := func(list *[]address.Address, written string) {
		if name, _, _ := strings.Cut(written, "#"); !strings.Contains(name, "/") {
			written = name // a person has no sessions
		}
		if mentioned, err := address.Parse(written); err == nil && !seen[mentioned] {
			seen[mentioned] = true
			*list = append(*list, mentioned)
		}
	}
	eachWithAt(nodes, Text, func(text string) {
		for _, written := range candidate.FindAllString(text, -1) {
			if written[0] != '@' {
				continue
			}
			// In "@ana/@ben" the slash means "or".
			for name := range strings.SplitSeq(strings.TrimRight(written, "/"), "/@") {
				add(&mentions, name)
			}
		}
	})
	eachWithAt(nodes, Code, func(text string) {
		if text = strings.TrimSpace(text); text[0] == '@' && candidate.FindString(text) == text {
			add(&inCode, text)
		}
	})
	return mentions, inCode
}

func eachWithAt(nodes []Node, kind Kind, visit func(string)) {
	for _, node := range nodes {
		if node.Kind == kind && strings.Contains(node.Text, "@") {
			visit(node.Text)
		}
		eachWithAt(node.Children, kind, visit)
	}
}
