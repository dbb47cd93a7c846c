package harness

import (
	"fmt"
	"strings"
)

// Tool is one of the server's tools.
type Tool struct {
	Name string
	// Sends is whether it can put something outside the agent's account.
	Sends bool
}

// allows reports whether the harness may call a tool without asking.
func (p *planner) allows(t Tool) bool { return !p.removing && (p.Unattended || !t.Sends) }

// allowIn keeps the allowed tools, and no other of this entry's, in the list at path. pattern makes
// an item from the entry's name and the tool's.
func (p *planner) allowIn(d *document, pattern string, path ...string) {
	for _, t := range p.Tools {
		item := fmt.Sprintf(pattern, p.Name, t.Name)
		var value any
		if p.allows(t) {
			value = item
		}
		d.setItem(path, value, func(other any) bool { return other == item })
	}
}

func (p *planner) noteSending() {
	var sending []string
	for _, t := range p.Tools {
		if t.Sends {
			sending = append(sending, t.Name)
		}
	}
	switch names := strings.Join(sending, ", "); {
	case p.removing || names == "":
	case p.harness.cannotAllow != "":
		p.note("%s", p.harness.cannotAllow)
	case p.Unattended:
		p.note("%s may send without asking you (%s). The agent's grants and Review still apply.", p.harness.Title, names)
	default:
		p.note("The tools that send (%s) are not allowed in advance. For a run with nobody there, such as parley listen, add --unattended.", names)
	}
}
