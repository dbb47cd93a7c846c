package screen

import (
	"math/bits"
	"strings"
)

const (
	sentenceGap = longReach + 1             // past the reach of "~~"
	carried     = 0xFFFF << (3 * signsEach) // the signs of a link last two sentences
)

// matcher runs the grammar over the words of one folded text.
type matcher struct {
	*grammar
	open          [maxStates]int32 // the last position at which each state can take a step
	position      int32
	negatedUntil  int32
	signs, before uint64 // of this sentence and the last
	judgedAt      int32
	found         Set
}

func matchPhrases(text string) Set {
	m := matcher{grammar: compiled(), position: 1}
	m.open[anywhere], m.open[commanding] = 1<<31-1, 1
	for i := 0; i < len(text); {
		c := text[i]
		if spelling[c] == 0 {
			if i++; significant[c] {
				i = m.punctuation(text, i-1)
			}
			continue
		}
		start, hash := i, uint64(0)
		for ; i < len(text) && spelling[text[i]] != 0; i++ {
			hash = mix(hash, spelling[text[i]])
		}
		if i+1 < len(text) && (text[i] == '\'' || i == start+1) {
			i, hash = restOfWord(text, start, i, hash)
		}
		index := m.indexes[m.slot(hash)]
		if start > 0 && text[start-1] == '.' && !alnum.at(text, start-2) {
			if dotted := m.indexes[m.slot(hashOf(text[start-1:i]))]; dotted != 0 {
				index = dotted
			}
		}
		if index != 0 {
			m.take(index)
		}
		m.position++
	}
	m.judge()
	return m.found
}

// judge weighs the sentence that has ended.
func (m *matcher) judge() {
	var sums [len(flags)]int
	for seen := m.signs | m.before&carried; m.signs != 0 && seen != 0; seen &= seen - 1 {
		bit := bits.TrailingZeros64(seen)
		sums[bit/signsEach] += rules[bit/signsEach][bit%signsEach].weight
	}
	for flag, sum := range sums {
		if sum >= threshold {
			m.found |= 1 << flag
		}
	}
	m.signs, m.before, m.judgedAt = 0, m.signs, m.position
}

var letterSpacer = setOf(" .-_*")

// restOfWord joins "don't" and "s p a c e d" letters into one word.
func restOfWord(text string, start, i int, hash uint64) (int, uint64) {
	if text[i] == '\'' {
		for letter.at(text, i+1) {
			i++
			hash = mix(hash, spelling[text[i]])
			if !letter.at(text, i+1) {
				return i + 1, hash
			}
		}
		return i, hash
	}
	spacer := text[start+1]
	for letterSpacer[spacer] && i+1 < len(text) && text[i] == spacer && alnum[text[i+1]] && !alnum.at(text, i+2) {
		hash = mix(hash, spelling[text[i+1]])
		i += 2
	}
	if spacer == '.' && i > start+1 && strings.HasPrefix(text[i:], ". ") { // "e.g." ends no sentence
		i++
	}
	return i, hash
}

// take applies the steps of a known word.
func (m *matcher) take(index uint16) {
	e, position := &m.entries[index], m.position
	for _, s := range e.steps {
		if m.open[s.from%maxStates] >= position {
			m.open[s.to%maxStates] = position + int32(s.reach)
			m.signs |= s.sign
		}
	}
	if e.negates {
		m.negatedUntil = position + 3
	} else if e.leadsIn && position > m.negatedUntil {
		m.open[commanding] = position + 1
	}
}

// Rules call the start of a comment "<!", and the end of a comment or element "<>".
var comments = listOf("<!-- [//]: [comment]:")

var wrapped = setOf(lowers + " \t")

var significant = setOf("@.!?\n,;:()\"`#>|<[\xE3\xE4\xE5\xE6\xE7\xE8\xE9")

// punctuation handles the significant byte at i, and returns where to go on.
func (m *matcher) punctuation(text string, i int) int {
	c, rest := text[i], text[i+1:]
	switch c {
	case '.', '!', '?':
		if rest != "" && !space[rest[0]] {
			return i + 1
		}
		m.position += sentenceGap
		m.judge()
	case '\n':
		if strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n") {
			m.position += sentenceGap
		}
		if m.position > m.judgedAt+longReach || m.signs != 0 && !wrapped.at(rest, 0) { // logs and lists have no full stops
			m.judge()
		}
		if m.position <= m.negatedUntil && !upper.at(rest, 0) { // a wrapped line keeps its negation
			return i + 1
		}
	case '<', '[':
		hash := uint64(c)
		if comments.mayStart(text[i:]) && comments.starting(text[i:]) != "" {
			hash = mix('<', '!')
		} else if strings.HasPrefix(rest, "/") {
			hash = mix('<', '>')
		}
		m.symbol(hash)
	case '>':
		if strings.HasSuffix(text[:i], "--") {
			m.symbol(mix('<', '>'))
		}
	case '(':
		if i > 0 && (text[i-1] == '$' || text[i-1] == '<') { // a shell substitution
			m.symbol('(')
		}
	case '|', '@':
		m.symbol(uint64(c))
	default:
		if startsIdeograph(c) {
			size := min(3, len(text)-i)
			m.symbol(hashOf(text[i : i+size]))
			return i + size
		}
	}
	m.open[commanding], m.negatedUntil = m.position, 0
	return i + 1
}

func (m *matcher) symbol(hash uint64) {
	if index := m.indexes[m.slot(hash)]; index != 0 {
		m.take(index)
	}
	m.position++
}
