// Package search finds words in messages that the database cannot read.
//
// Each reader's copy of a message carries a signature: a Bloom filter of the message's terms,
// hashed under that reader's search key. A query becomes probes, the bits that a signature must
// have. The database tests those, and [Query.Matches] drops false hits after decryption.
//
// A term is a word without its case, accents or plural ending, a few neighbouring parts of a name such
// as getUserName, the start of a commit's id, an emoji or other symbol, or one character or two
// neighbouring characters of a script that is written without spaces. Words joined by punctuation,
// such as orders.total, are indexed apart and checked as written. Stored signatures depend on all
// of this, so changing what a term is means a new version, which ops/indexing then builds.
package search

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	probesPerTerm = 8
	bytesPerTerm  = 2
	// Sizes come in steps, so that a signature's length tells only roughly how many terms it has.
	signatureStep = 32
	// maxSignature has room for more terms than the longest body can have.
	maxSignature = 128 << 10
	// version is a signature's last byte. The first version had none, so its length is a whole number of
	// steps. Its terms were whole words, as they were written.
	version = 2

	mostPooledTerms = 1024
)

// Terms are the distinct index terms of some text.
type Terms []string

var termSets = sync.Pool{New: func() any { return map[string]struct{}{} }}

// Index returns the terms of texts, in order of first appearance.
func Index(texts ...string) Terms {
	f := fold(texts...)
	folded := string(f.folded)
	return distinct(len(folded)/8, func(yield func(string) bool) {
		for term := range termsOf(folded) {
			yield(stem(term))
			// A query for digits alone is not shortened, since it is more likely a number than an id.
			if isID(term) {
				for digits := len(term) - len(strings.TrimLeft(term, "0123456789")); digits > shortID; digits-- {
					yield(term[:digits])
				}
			}
		}
		for part := range partsOf(folded, f.cuts) {
			yield(stem(part))
		}
	})
}

func distinct(expected int, all iter.Seq[string]) Terms {
	seen := termSets.Get().(map[string]struct{})
	terms := make(Terms, 0, expected)
	for term := range all {
		if seen[term] = struct{}{}; len(seen) > len(terms) {
			terms = append(terms, term)
		}
	}
	// A large set would be slow to clear for every short message after it.
	if len(seen) <= mostPooledTerms {
		clear(seen)
		termSets.Put(seen)
	}
	return terms
}

func stemsOf(terms iter.Seq[string]) iter.Seq[string] {
	return func(yield func(string) bool) {
		terms(func(term string) bool { return yield(stem(term)) })
	}
}

// partsOf yields each run of up to mostParts parts, in the words that have cuts.
func partsOf(folded string, cuts []int) iter.Seq[string] {
	return func(yield func(string) bool) {
		var edges []int
		for len(cuts) > 0 {
			end := cuts[0] + strings.IndexByte(folded[cuts[0]:], wordEnd)
			inside, _ := slices.BinarySearch(cuts, end)
			edges = append(edges[:0], strings.LastIndexByte(folded[:cuts[0]], wordStart)+1)
			edges, cuts = append(append(edges, cuts[:inside]...), end), cuts[inside:]
			for i, from := range edges {
				for _, to := range edges[i+1 : min(i+1+mostParts, len(edges))] {
					if !yield(folded[from:to]) {
						return
					}
				}
			}
		}
	}
}

func termsOf(folded string) iter.Seq[string] {
	return func(yield func(string) bool) {
		previous := 0 // The length of the unspaced character that ends here, if one does.
		for at := 0; at < len(folded); {
			switch c := folded[at]; {
			case c == wordStart:
				end := at + strings.IndexByte(folded[at:], wordEnd)
				if !yield(folded[at+1 : end]) {
					return
				}
				at, previous = end+1, 0
			case c < utf8.RuneSelf:
				at, previous = at+1, 0
			default:
				_, size := utf8.DecodeRuneInString(folded[at:])
				if !yield(folded[at:at+size]) || previous > 0 && !yield(folded[at-previous:at+size]) {
					return
				}
				at, previous = at+size, size
			}
		}
	}
}

// Signature returns the Bloom filter of the terms under one reader's search key. Probe p is set in
// it if PostgreSQL's get_bit(signature, p % ((length(signature) - 1) * 8)) is 1.
func (t Terms) Signature(searchKey []byte) []byte {
	steps := max(1, (len(t)*bytesPerTerm+signatureStep-1)/signatureStep)
	size := min(steps*signatureStep, maxSignature)
	signature := make([]byte, size, size+1)
	bits := uint32(len(signature) * 8) //nolint:gosec // At most a million, and 32-bit division is quicker.
	hasher := newTermHasher(searchKey)
	for _, term := range t {
		for _, probe := range hasher.probes(term) {
			bit := uint32(probe) % bits //nolint:gosec // Probes are never negative.
			signature[bit/8] |= 1 << (bit % 8)
		}
	}
	return append(signature, version)
}
