// Package search finds words in messages that the database cannot read.
//
// Each reader's copy of a message carries a signature: a Bloom filter of the message's terms,
// hashed under that reader's search key. A query becomes probes, the bits that a signature must
// have. The database tests those, and [Query.Matches] drops false hits after decryption.
//
// A term is a word without its case or accents, an emoji or other symbol, or one character or two
// neighbouring characters of a script that is written without spaces. Words joined by punctuation,
// such as orders.total, are indexed apart and checked as written. Stored signatures depend on all
// of this, so changing what a term is means rebuilding them.
package search

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"iter"
	"math"
	"strings"
	"sync"
	"unicode/utf8"
)

const (
	probesPerTerm = 8
	bytesPerTerm  = 2
	// Sizes come in steps, so that a signature's length tells only roughly how many terms it has.
	signatureStep = 32
	// maxSignature fits a B-tree tuple. Past 1,024 terms, false hits grow; true ones are never lost.
	maxSignature = 2048
)

// Terms are the distinct index terms of some text.
type Terms []string

var termSets = sync.Pool{New: func() any { return map[string]struct{}{} }}

// Index returns the terms of texts, in order of first appearance.
func Index(texts ...string) Terms { return distinctTerms(string(fold(texts...))) }

func distinctTerms(folded string) Terms {
	seen := termSets.Get().(map[string]struct{})
	terms := make(Terms, 0, len(folded)/8)
	for term := range termsOf(folded) {
		if seen[term] = struct{}{}; len(seen) > len(terms) {
			terms = append(terms, term)
		}
	}
	// A large set would be slow to clear for every short message after it.
	if len(seen) <= maxSignature/bytesPerTerm {
		clear(seen)
		termSets.Put(seen)
	}
	return terms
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
// it if PostgreSQL's get_bit(signature, p % (length(signature) * 8)) is 1.
func (t Terms) Signature(searchKey []byte) []byte {
	steps := max(1, (len(t)*bytesPerTerm+signatureStep-1)/signatureStep)
	signature := make([]byte, min(steps*signatureStep, maxSignature))
	bits := uint32(len(signature) * 8) //nolint:gosec // At most 16,384, and 32-bit division is quicker.
	hasher := newTermHasher(searchKey)
	for _, term := range t {
		for _, probe := range hasher.probes(term) {
			bit := uint32(probe) % bits //nolint:gosec // Probes are never negative.
			signature[bit/8] |= 1 << (bit % 8)
		}
	}
	return signature
}

// termHasher keeps one keyed HMAC state and one buffer for many terms.
type termHasher struct {
	mac     hash.Hash
	scratch []byte
}

func newTermHasher(searchKey []byte) termHasher {
	return termHasher{hmac.New(sha256.New, searchKey), make([]byte, 0, sha256.BlockSize)}
}

func (h termHasher) probes(term string) (probes [probesPerTerm]int32) {
	h.mac.Reset()
	h.mac.Write(append(h.scratch, term...))
	sum := h.mac.Sum(h.scratch)
	for i := range probes {
		probes[i] = int32(binary.BigEndian.Uint32(sum[4*i:]) & math.MaxInt32)
	}
	return probes
}
