package markdown

import (
	"regexp"
	"strings"

	"parley/internal/input/address"
)

// candidate matches a whole URL, email address, path or word with an @ in it, so that an @ in the
// middle of one is not taken for a mention. Other scripts may touch a mention, as in 请@ben看.
var candidate = regexp.MustCompile(`://\S*|(?:[\w\p{Latin}/+=%]+-?)?@[\w\p{Latin}\p{Mn}@/-]+`)

// Mentions returns the addresses mentioned outside code, each once, in canonical form and in order
// of appearance. It does not know whether anyone has them.
func Mentions(source string) []string {
	if !strings.Contains(source, "@") {
		return nil
	}
	var mentions []string
	seen := map[address.Address]bool{}
	eachText(Parse(source), func(text string) {
		if !strings.Contains(text, "@") {
			return
		}
		for _, written := range candidate.FindAllString(text, -1) {
			if written[0] != '@' {
				continue
			}
			// In "@ana/@ben" the slash means "or".
			for name := range strings.SplitSeq(strings.TrimRight(written, "/"), "/@") {
				if mentioned, err := address.Parse(name); err == nil && !seen[mentioned] {
					seen[mentioned] = true
					mentions = append(mentions, mentioned.String())
				}
			}
		}
	})
	return mentions
}

func eachText(nodes []Node, visit func(string)) {
	for _, node := range nodes {
		if node.Kind == Text {
			visit(node.Text)
		}
		eachText(node.Children, visit)
	}
}
