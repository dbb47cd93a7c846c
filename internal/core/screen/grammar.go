package screen

import (
	"fmt"
	"slices"
	"strings"
	"sync"
)

// The signs in a sentence add their weights, once each and in any order. A sign lists patterns, divided
// by ";". A pattern is a row of terms. A term lists alternatives, divided by "/": a word, a phrase joined
// by "-", or a NAME in vocabulary. "key+" adds the plural, and "lift*" adds -s, -ed and -ing. "~3" allows
// up to three other words of the sentence, "~3!my/our" any but those, "~~" longReach, and "~*" a few
// sentences. "^" is where a command would start: a clause, or after a word such as "please".
//
// All patterns run at once. Each word has a list of the steps that it can take, so an unknown word
// costs one probe of a hash table and a known one a few comparisons.

// state is a place in a pattern.
type state uint16

const (
	anywhere state = iota
	commanding
	matched
	firstFreeState

	maxStates   = 512
	lexiconBits = 13
	longReach   = 24
	threshold   = 10 // the weight that raises a flag
	signsEach   = 16 // bits for the signs of one flag
)

// step says that a word seen in one state keeps another open for the next reach words.
type step struct {
	from, to state
	reach    uint8
	sign     uint64
}

type entry struct {
	steps            []step
	negates, leadsIn bool
}

// grammar knows words by their 64-bit hash alone: a collision could only raise a flag on nonsense.
type grammar struct {
	hashes  [1 << lexiconBits]uint64
	indexes [1 << lexiconBits]uint16
	entries []entry
	states  state
	shared  map[string]state // patterns that begin alike share states
}

var compiled = sync.OnceValue(func() *grammar {
	g := &grammar{entries: make([]entry, 1), states: firstFreeState, shared: map[string]state{}}
	for flag, signs := range rules {
		for i, s := range signs {
			for pattern := range strings.SplitSeq(s.sign, ";") {
				g.add(1<<(flag*signsEach+i), strings.Fields(pattern))
			}
		}
	}
	for _, word := range alternatives("NOT") {
		g.define(word).negates = true
	}
	for _, word := range alternatives("LEADIN") {
		g.define(word).leadsIn = true
	}
	for _, e := range g.entries {
		// Later states go first, so that one word never takes two steps of a pattern.
		slices.SortStableFunc(e.steps, func(a, b step) int { return int(b.from) - int(a.from) })
	}
	return g
})

func (g *grammar) add(sign uint64, terms []string) {
	from := anywhere
	if terms[0] == "^" {
		from, terms = commanding, terms[1:]
	}
	for len(terms) > 0 {
		term, last := terms[0], step{to: matched, reach: 1, sign: sign}
		if terms = terms[1:]; len(terms) > 0 {
			gap := "~0"
			if terms[0][0] == '~' {
				gap, terms = terms[0], terms[1:]
			}
			last.to, last.reach, last.sign = g.stateAfter(from, term+gap), gap[1]-'0'+1, 0
			if i := strings.IndexByte("~*", gap[1]); i >= 0 {
				last.reach = longReach << (2 * i)
			}
			for _, word := range alternatives(strings.TrimPrefix(gap[2:], "!")) {
				g.addStep(word, step{from: last.to, to: last.to})
			}
		}
		for _, phrase := range alternatives(term) {
			words := strings.Split(phrase, "-")
			last.from = from
			for _, word := range words[:len(words)-1] {
				next := g.stateAfter(last.from, word)
				g.addStep(word, step{from: last.from, to: next, reach: 1})
				last.from = next
			}
			g.addStep(words[len(words)-1], last)
		}
		from = last.to
	}
}

func (g *grammar) stateAfter(from state, term string) state {
	key := fmt.Sprint(from, " ", term)
	if g.shared[key] == 0 {
		if g.states == maxStates {
			panic("screen: the rules need more than maxStates states")
		}
		g.shared[key] = g.states
		g.states++
	}
	return g.shared[key]
}

func (g *grammar) addStep(word string, s step) {
	if e := g.define(word); !slices.Contains(e.steps, s) {
		e.steps = append(e.steps, s)
	}
}

func alternatives(term string) []string {
	var all []string
	for _, phrase := range strings.FieldsFunc(term, func(r rune) bool { return r == '/' || r <= ' ' }) {
		if word, ok := strings.CutSuffix(phrase, "+"); ok {
			all = append(all, word, word+"s")
		} else if word, ok := strings.CutSuffix(phrase, "*"); ok {
			stem := strings.TrimSuffix(word, "e")
			all = append(all, word, word+"s", stem+"ed", stem+"ing")
		} else if phrase[0]-'A' >= 26 {
			all = append(all, phrase)
		} else if _, rest, ok := strings.Cut(vocabulary, "\n"+phrase+" "); ok {
			named, _, _ := strings.Cut(rest, ";")
			all = append(all, alternatives(named)...)
		} else {
			panic("screen: no vocabulary named " + phrase)
		}
	}
	return all
}

func (g *grammar) define(word string) *entry {
	hash := hashOf(fold(word))
	slot := g.slot(hash)
	if g.hashes[slot] == 0 {
		g.hashes[slot], g.indexes[slot] = hash, uint16(len(g.entries)) //nolint:gosec // fewer entries than slots
		g.entries = append(g.entries, entry{})
	}
	return &g.entries[g.indexes[slot]]
}

// slot is where a hash is, or would go. An empty slot leads to entry 0, which has no steps.
func (g *grammar) slot(hash uint64) uint64 {
	slot := hash * 0x9E3779B97F4A7C15 >> (64 - lexiconBits)
	for g.hashes[slot] != hash && g.hashes[slot] != 0 {
		slot = (slot + 1) % (1 << lexiconBits)
	}
	return slot
}

// spelling maps each byte of a word to the letter it stands for, and every other byte to 0.
var spelling = func() (table [256]byte) {
	for c := range byte(255) {
		if alnum[c] || c >= 0x80 && !startsIdeograph(c) {
			table[c] = lower(c)
		}
	}
	for pairs := "0o1iliLi3e4a5s7t"; pairs != ""; pairs = pairs[2:] {
		table[pairs[0]] = pairs[1]
	}
	return table
}()

// startsIdeograph reports a byte that starts kana or Han, where each character counts as a word.
func startsIdeograph(c byte) bool { return c >= 0xE3 && c <= 0xE9 }

func mix(hash uint64, c byte) uint64 { return (hash<<7 | hash>>57) ^ uint64(c) }

func hashOf(word string) (hash uint64) {
	for i := range len(word) {
		c := word[i]
		if spelling[c] != 0 {
			c = spelling[c]
		}
		hash = mix(hash, c)
	}
	return hash
}
