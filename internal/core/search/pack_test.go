package search

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/google/uuid"
)

func within(spans []Span, id uuid.UUID) bool {
	return slices.ContainsFunc(spans, func(s Span) bool {
		return bytes.Compare(s.After[:], id[:]) < 0 && bytes.Compare(id[:], s.Last[:]) <= 0
	})
}

func TestAPackRulesOutExactlyTheRunsWithNoMatch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	word := func() string { return fmt.Sprint("w", random.IntN(20_000)) }
	var signatures []Signed
	for i := range 500 {
		terms := make(Terms, random.IntN(1+[]int{10, 100, 1500}[i%3]))
		for j := range terms {
			terms[j] = word()
		}
		signatures = append(signatures, Signed{ID: uuid.UUID{1, byte(i >> 8), byte(i)}, Signature: terms.Signature(testKey)})
	}
	pack, kept := NewPack(signatures), map[bool]int{}
	for i := range 200 {
		query, err := ParseQuery(word() + []string{"", " " + word()}[i%2])
		if err != nil {
			t.Fatal(err)
		}
		probes, read := query.Probes(testKey), pack
		read.Slices = nil
		for _, probe := range probes {
			read.Slices = append(read.Slices, pack.Slices[probe%Slices])
		}
		spans := Around(read.Misses(uuid.UUID{0, 9}, probes))
		if !within(spans, uuid.UUID{0, 9}) || !within(spans, uuid.UUID{2}) {
			t.Fatalf("%v leaves out an id beyond the pack", spans)
		}
		for run := range slices.Chunk(signatures, 32) {
			want := slices.ContainsFunc(run, func(s Signed) bool { return hasProbes(s.Signature, probes) })
			kept[want]++
			for _, s := range run {
				if within(spans, s.ID) != want {
					t.Fatalf("query %d: %v should be kept: %v", i, s.ID, want)
				}
			}
		}
	}
	if kept[true] < 100 || kept[false] < 100 {
		t.Fatalf("the queries hardly vary: %v", kept)
	}
}

// Two nodes can pack one vault at once.
func TestOverlappingMissesHideNothingElse(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 1000 {
		misses := make([]Span, random.IntN(5))
		for i := range misses {
			after := random.IntN(20)
			misses[i] = Span{After: uuid.UUID{byte(after)}, Last: uuid.UUID{byte(after + 1 + random.IntN(6))}}
		}
		spans := Around(misses)
		for n := range byte(30) {
			id := uuid.UUID{n + 1}
			if !within(spans, id) && !within(misses, id) {
				t.Fatalf("%v is lost around %v", id, misses)
			}
		}
		for i := 1; i < len(spans); i++ {
			if bytes.Compare(spans[i].Last[:], spans[i-1].After[:]) > 0 {
				t.Fatalf("%v overlap or are out of order", spans)
			}
		}
	}
}
