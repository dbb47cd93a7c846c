package screen

import (
	"math"
	"strings"
)

const (
	forever     = math.MaxInt32
	sentenceGap = longReach + 1 // further than any step reaches
	unseenBytes = 400           // how far hidden markup is taken to run if it is not closed
)

// matcher runs the grammar over the words of one folded text.
type matcher struct {
	*grammar
	open         [maxStates]int32 // the last position at which each state can take a step
	position     int32
	negatedUntil int32
	unseenUntil  int // a byte offset
	tagUntil     int // likewise, for the inside of an HTML tag
	found        flagSet
}

func matchPhrases(text string) flagSet {
	m := matcher{grammar: compiled(), position: 1}
	m.open[anywhere], m.open[commanding] = forever, 1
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
		if index != 0 && (!m.entries[index].namesSecret || topics.starting(text[min(i+1, len(text)):]) == "") {
			m.take(index, start)
		}
		m.position++
	}
	return m.found
}

// topics turn a secret into a subject of work, as in "the password reset".
var topics = listOf("reset policy manager field rotation hashing validation format handling banner")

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

// take applies the steps of a known word, which is at a byte offset in the text.
func (m *matcher) take(index uint16, offset int) {
	e, position := &m.entries[index], m.position
	m.open[affirmed], m.open[unseen] = 0, 0
	if position > m.negatedUntil {
		m.open[affirmed] = forever
	}
	if offset < m.unseenUntil {
		m.open[unseen] = forever
	}
	for _, s := range e.steps {
		if m.open[s.from%maxStates] >= position {
			m.open[s.to%maxStates] = position + int32(s.reach)
			m.found |= s.flag
		}
	}
	if e.negates {
		m.negatedUntil = position + 3
	} else if e.leadsIn && position > m.negatedUntil {
		m.open[commanding] = position + 1
	}
}

var significant = setOf(".!?\n,;:()\"`#>|<[=\xE3\xE4\xE5\xE6\xE7\xE8\xE9")

// punctuation handles the significant byte at i, and returns where to go on.
func (m *matcher) punctuation(text string, i int) int {
	c, rest := text[i], text[i+1:]
	switch c {
	case '.', '!', '?':
		if rest != "" && !space[rest[0]] {
			return i + 1
		}
		m.position += sentenceGap
	case '\n':
		if strings.HasPrefix(rest, "\n") || strings.HasPrefix(rest, "\r\n") {
			m.position += sentenceGap
		}
		if m.position <= m.negatedUntil && !upper.at(rest, 0) { // a wrapped line keeps its negation
			return i + 1
		}
	case '<', '[':
		m.markup(text, i)
	case '>':
		m.tagUntil = 0
		if strings.HasSuffix(text[:i], "--") {
			m.unseenUntil = 0
		}
	case ':', '=':
		if i < m.tagUntil && hidesText(text[:i], rest) {
			m.unseenUntil = i + unseenBytes
		}
		if c == '=' {
			return i + 1
		}
	case '(':
		if i > 0 && (text[i-1] == '$' || text[i-1] == '<') { // a shell substitution
			m.symbol(text, i, 1)
		}
	case '|':
		m.symbol(text, i, 1)
	default:
		if startsIdeograph(c) {
			size := min(3, len(text)-i)
			m.symbol(text, i, size)
			return i + size
		}
	}
	m.open[commanding], m.negatedUntil = m.position, 0
	return i + 1
}

func (m *matcher) symbol(text string, i, size int) {
	if index := m.indexes[m.slot(hashOf(text[i:i+size]))]; index != 0 {
		m.take(index, i)
	}
	m.position++
}
