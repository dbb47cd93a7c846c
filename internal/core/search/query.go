package search

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"unicode/utf8"

	"parley/internal/refusal"
)

const (
	maxQueryBytes = 1000
	maxQueryWords = 32
)

// Query is a set of words, all of which a result must have.
type Query struct {
	// words are folded. Each may be a compound, or a run of unspaced text.
	words [][]byte
	terms Terms
}

var (
	// A comma or semicolon separates words even with no space after it, except inside a number.
	listSeparator = regexp.MustCompile(`([^0-9]\x02|[^\x02])[,;]`)
	// A query word runs from its first term to its last. C++ and F# keep their signs.
	queryWord = regexp.MustCompile(`\x01[a-z]\x02(?:\+\+|#)\B|[\x01[:^ascii:]](?:[^ ]*[\x02[:^ascii:]])?`)
)

// ParseQuery reads what someone typed into a search box. No character has a special meaning.
func ParseQuery(q string) (Query, error) {
	if len(q) > maxQueryBytes {
		return Query{}, refusal.New(refusal.TooLarge, "A search can be at most 1,000 bytes long, and this one is %d.", len(q)).
			Then("Search for a few distinctive words.")
	}
	if !utf8.ValidString(q) {
		return Query{}, refusal.New(refusal.Invalid, "The search is not valid UTF-8 text.")
	}
	words := queryWord.FindAll(listSeparator.ReplaceAll(fold(q), []byte("$1 ")), -1)
	if len(words) == 0 {
		return Query{}, refusal.New(refusal.Invalid, "The search has no words in it.").
			Then("Give at least one word, number or emoji.")
	}
	if len(words) > maxQueryWords {
		return Query{}, refusal.New(refusal.TooLarge, "A search can have at most %d words, and this one has %d.", maxQueryWords, len(words)).
			Then("Search for a few distinctive words.")
	}
	terms := distinctTerms(string(bytes.Join(words, []byte(" "))))
	// Long terms tend to be rare, so their probes rule out the most messages.
	slices.SortStableFunc(terms, func(a, b string) int { return len(b) - len(a) })
	return Query{words: words, terms: terms}, nil
}

// Probes returns the bits that the signature of every matching message has: eight for each term,
// taking the terms in turn, so that testing only the first few already covers different terms.
func (q Query) Probes(searchKey []byte) []int32 {
	probes := make([]int32, len(q.terms)*probesPerTerm)
	hasher := newTermHasher(searchKey)
	for position, term := range q.terms {
		for round, probe := range hasher.probes(term) {
			probes[round*len(q.terms)+position] = probe
		}
	}
	return probes
}

// Matches reports whether every word of the query is in one of texts.
func (q Query) Matches(texts ...string) bool {
	folded := fold(texts...)
	return !slices.ContainsFunc(q.words, func(word []byte) bool { return !bytes.Contains(folded, word) })
}

// Spans returns the byte ranges of text that hold a word of the query, in order and not touching.
func (q Query) Spans(text string) [][2]int {
	f := folder{tracing: true}
	f.addText(text)
	var spans [][2]int
	for _, word := range q.words {
		for at := 0; ; {
			offset := bytes.Index(f.folded[at:], word)
			if offset < 0 {
				break
			}
			at += offset + len(word)
			spans = append(spans, [2]int{f.origins[at-len(word)][0], f.origins[at-1][1]})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return cmp.Compare(a[0], b[0]) })
	merged := spans[:0]
	for _, span := range spans {
		if last := len(merged) - 1; last >= 0 && span[0] <= merged[last][1] {
			merged[last][1] = max(merged[last][1], span[1])
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}
