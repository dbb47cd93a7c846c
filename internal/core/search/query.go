package search

import (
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
	words [][]pattern
	terms Terms
	// firstVersionTerms find the words as they were typed, in mail that is yet to be indexed again.
	firstVersionTerms Terms
}

var (
	// A comma or semicolon separates words even with no space after it, except inside a number.
	listSeparator = regexp.MustCompile(`([^0-9]\x02|[^\x02])[,;]`)
	// A query word runs from its first term to its last. C++ and F# keep their signs.
	queryWord = regexp.MustCompile(`\x01[a-z]\x02(?:\+\+|#)\B|[\x01[:^ascii:]](?:[^ ]*[\x02[:^ascii:]])?`)
)

// ParseQuery reads what someone typed into a search box. No character has a special meaning.
// Nothing at all gives the zero Query.
func ParseQuery(q string) (Query, error) {
	if q == "" {
		return Query{}, nil
	}
	if len(q) > maxQueryBytes {
		return Query{}, refusal.New(refusal.TooLarge, "A search can be at most 1,000 bytes long, and this one is %d.", len(q)).
			Then("Search for a few distinctive words.")
	}
	if !utf8.ValidString(q) {
		return Query{}, refusal.New(refusal.Invalid, "The search is not valid UTF-8 text.")
	}
	folded := fold(q).folded
	words := queryWord.FindAll(listSeparator.ReplaceAll(folded, []byte("$1 ")), -1)
	if len(words) == 0 {
		return Query{}, refusal.New(refusal.Invalid, "The search has no words in it.").
			Then("Give at least one word, number or emoji.")
	}
	if len(words) > maxQueryWords {
		return Query{}, refusal.New(refusal.TooLarge, "A search can have at most %d words, and this one has %d.", maxQueryWords, len(words)).
			Then("Search for a few distinctive words.")
	}
	query := Query{terms: longestFirst(distinct(len(words), stemsOf(termsOf(string(folded)))))}
	for _, word := range words {
		query.words = append(query.words, patternsFor(string(word)))
	}
	plain := folder{keepsFormatting: true}
	plain.addText(q)
	query.firstVersionTerms = longestFirst(distinct(len(words), termsOf(string(plain.folded))))
	return query, nil
}

// Long terms tend to be rare, so their probes rule out the most messages.
func longestFirst(terms Terms) Terms {
	slices.SortStableFunc(terms, func(a, b string) int { return len(b) - len(a) })
	return terms
}

// IsEmpty reports whether this is the zero Query, which every message matches.
func (q Query) IsEmpty() bool { return len(q.words) == 0 }

// Probes returns the bits that the signature of every matching message has.
func (q Query) Probes(searchKey []byte) []int32 { return q.terms.probes(searchKey) }

// probes gives eight for each term, taking the terms in turn, so that testing only the first few
// already covers different terms.
func (t Terms) probes(searchKey []byte) []int32 {
	probes := make([]int32, len(t)*probesPerTerm)
	hasher := newTermHasher(searchKey)
	for position, term := range t {
		for round, probe := range hasher.probes(term) {
			probes[round*len(t)+position] = probe
		}
	}
	return probes
}
