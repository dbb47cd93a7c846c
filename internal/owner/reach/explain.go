package reach

import (
	"strings"

	"parley/internal/auth/caller"
)

// Answer is the short form of an explanation.
type Answer string

// The answers. Yes and Waits are the caller's side only: the other account can still say no.
const (
	Yes   Answer = "yes"
	Waits Answer = "waits for you"
	No    Answer = "no"
)

// Control is the choice of the caller's that would change an answer.
type Control int

// The controls: an agent's grants, a new grant, its policy, a person's contact or block, their rules.
const (
	Grants Control = iota
	NewGrant
	Policy
	Standing
	Rules
)

// Explanation says what happens and why, in one sentence.
type Explanation struct {
	Answer   Answer
	Sentence string
	Control  Control
}

// Person is the address of the person at the other end, or empty if that stands for many.
func (p Pair) Person() string {
	if !strings.HasPrefix(p.Theirs, "@") {
		return ""
	}
	return caller.OwnerOf(p.Theirs)
}

func (p Pair) them() string {
	if p.Person() == "" {
		return "them"
	}
	return p.Person()
}

// Writing explains what happens when the caller's side starts a conversation.
func (p Pair) Writing() Explanation {
	way, grant := p.Out, "the grant to "+p.them()
	switch way.CoveredBy {
	case "company":
		grant = "the grant to your company"
	case "project":
		grant = "the grant to the members of " + way.Project
	}
	switch {
	case way.Outcome == "refused" || way.Cause == "block":
		return p.refused(way)
	case way.Outcome == "no_grant" && way.CoveredBy == "replies":
		return Explanation{No, "Cannot start a conversation: its Replies grant only lets it answer when they write first.", NewGrant}
	case way.Outcome == "no_grant":
		return Explanation{No, "Refused: " + p.Mine + " has no grant that covers " + p.them() + ".", NewGrant}
	case way.Review:
		return Explanation{Waits, "Waits for your review: " + grant + " is in Review mode.", Grants}
	case isAgent(p.Mine):
		return Explanation{Yes, "Goes out: " + grant + " covers it.", Grants}
	case way.Outcome == "pending":
		return Explanation{Yes, "Goes out, but may wait for their owner to accept it: you are not contacts.", Standing}
	}
	return Explanation{Yes, "Goes out: you and " + p.them() + " are contacts.", Standing}
}

// Hearing explains what happens when the other side starts a conversation.
func (p Pair) Hearing() Explanation {
	way := p.In
	answer, result := Yes, "Reaches the inbox: "
	switch way.Outcome {
	case "refused":
		return p.refused(way)
	case "pending":
		answer, result = Waits, "Waits in your requests: "
	}
	switch {
	case way.Cause == "rule" || way.Cause == "agent_rule" || way.Cause == "project_rule":
		return Explanation{answer, result + p.rule(way), Rules}
	case way.Cause == "contacts":
		return Explanation{answer, result + "you and " + p.them() + " are contacts.", Standing}
	case way.Cause == "policy" && way.Policy == "open":
		return Explanation{answer, result + "the policy of " + p.Mine + " is Open.", Policy}
	case way.Cause == "policy":
		return Explanation{answer, result + "the policy of " + p.Mine + " is Company, and they are at yours.", Policy}
	case isAgent(p.Theirs):
		return Explanation{answer, result + "you have no rule for " + Name(p.Theirs) + ".", Rules}
	}
	return Explanation{answer, result + "you are not contacts, and the policy of " + p.Mine + " does not let them in.", Standing}
}

func (p Pair) refused(way Way) Explanation {
	switch way.Cause {
	case "block":
		return Explanation{No, "Refused: you have blocked " + p.them() + ".", Standing}
	case "closed_agent":
		return Explanation{No, "Refused: the policy of " + p.Mine + " is Closed.", Policy}
	case "not_contacts":
		return Explanation{No, "Refused: two people must be contacts to write to each other.", Standing}
	}
	return Explanation{No, "Refused: " + p.rule(way), Rules}
}

func (p Pair) rule(way Way) string {
	source := p.them() + "'s agents"
	switch way.Cause {
	case "agent_rule":
		source = p.Theirs
	case "project_rule":
		source = "the members of " + way.Project
	}
	return "your rule for " + source + " is " + map[string]string{"delivered": "always", "pending": "ask", "refused": "never"}[way.Outcome] + "."
}
