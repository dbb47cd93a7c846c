package search

import (
	"bytes"
	"cmp"
	"iter"
	"slices"
	"strings"
)

// pattern is one spelling of a query's word. The word may be a compound, or a run of unspaced text.
type pattern struct {
	// text is folded, and lacks the wordStart and wordEnd at its ends, where a cut will do as well.
	text                 []byte
	startsWord, endsWord bool
	// idLength is the length of its last term, if that could be the start of an id.
	idLength int
}

// patternsFor gives a folded word with its last term in the singular and the plural.
func patternsFor(word string) (patterns []pattern) {
	head, endsWord := strings.CutSuffix(word, string(wordEnd))
	lasts := []string{""}
	if endsWord {
		at := strings.LastIndexByte(head, wordStart) + 1
		head, lasts = head[:at], forms(head[at:])
	}
	for _, last := range lasts {
		text, startsWord := strings.CutPrefix(head+last, string(wordStart))
		p := pattern{text: []byte(text), startsWord: startsWord, endsWord: endsWord}
		if len(last) >= shortID && isID(last+"a") {
			p.idLength = len(last)
		}
		patterns = append(patterns, p)
	}
	return patterns
}

// places yields each range of the folded text that the pattern matches.
func (p pattern) places(f *folder) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for start := 0; ; {
			offset := bytes.Index(f.folded[start:], p.text)
			if offset < 0 {
				return
			}
			start += offset
			if end := start + len(p.text); !p.fits(f, start, end) {
				start++
			} else if !yield(start, end) {
				return
			} else {
				start = end
			}
		}
	}
}

// fits must accept only what the index has a term for.
func (p pattern) fits(f *folder, start, end int) bool {
	startsWhole := !p.startsWord || start > 0 && f.folded[start-1] == wordStart
	endsWhole := !p.endsWord || end < len(f.folded) && f.folded[end] == wordEnd
	if id := end - p.idLength; !endsWhole && p.idLength > 0 && id > 0 && f.folded[id-1] == wordStart {
		endsWhole = isID(f.folded[id : id+bytes.IndexByte(f.folded[id:], wordEnd)])
	}
	if startsWhole && endsWhole {
		return true
	}
	first, startsPart := slices.BinarySearch(f.cuts, start)
	last, endsPart := slices.BinarySearch(f.cuts, end)
	if startsPart {
		first++
	}
	return (startsWhole || startsPart) && (endsWhole || endsPart) && last-first < mostParts
}

// Matches reports whether every word of the query is in one of texts.
func (q Query) Matches(texts ...string) bool {
	if q.IsEmpty() {
		return true
	}
	f := fold(texts...)
	isThere := func(p pattern) bool {
		for range p.places(f) {
			return true
		}
		return false
	}
	return !slices.ContainsFunc(q.words, func(spellings []pattern) bool { return !slices.ContainsFunc(spellings, isThere) })
}

// Spans returns the byte ranges of text that hold a word of the query, in order and not touching.
func (q Query) Spans(text string) [][2]int {
	f := folder{tracing: true}
	f.addText(text)
	var spans [][2]int
	for _, p := range slices.Concat(q.words...) {
		for start, end := range p.places(&f) {
			if p.endsWord && f.folded[end] == wordEnd { // which takes in an emoji's skin tone
				end++
			}
			spans = append(spans, [2]int{f.origins[start][0], f.origins[end-1][1]})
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
