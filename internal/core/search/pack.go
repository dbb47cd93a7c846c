package search

import (
	"bytes"
	"slices"

	"github.com/google/uuid"
)

const (
	// Slices is how many a pack has, all of one length. Probe p is tested in slice p % Slices.
	Slices = signatureStep * 8
	// A pack names one message in each run of this many, and a search then reads the runs that match.
	runLength = 32
)

// Pack is many signatures, arranged so that a probe reads a small part of them.
//
// A signature is taken as rows of 256 bits. The rows of all the signatures are stacked, oldest
// first, and each slice is one column of that stack.
type Pack struct {
	RunEnds []byte // the id of each run's last message
	Heights []byte // each signature's number of rows
	Slices  [][]byte
}

// Signed is a message's signature for one reader.
type Signed struct {
	ID        uuid.UUID
	Signature []byte
}

// Span is the ids above After, and up to Last.
type Span struct{ After, Last uuid.UUID }

// NewPack arranges signatures, which are in the order of their ids.
func NewPack(signatures []Signed) Pack {
	var pack Pack
	var stack []byte
	for i, one := range signatures {
		pack.Heights = append(pack.Heights, byte(len(one.Signature)/signatureStep)) //nolint:gosec // at most 64
		stack = append(stack, one.Signature...)
		if (i+1)%runLength == 0 || i+1 == len(signatures) {
			pack.RunEnds = append(pack.RunEnds, one.ID[:]...)
		}
	}
	rows := len(stack) / signatureStep
	for column := range Slices {
		slice := make([]byte, (rows+7)/8)
		for row := range rows {
			slice[row/8] |= bitAt(stack, row*Slices+column) << (row % 8)
		}
		pack.Slices = append(pack.Slices, slice)
	}
	return pack
}

func bitAt(bits []byte, n int) byte { return bits[n>>3] >> (n & 7) & 1 }

// Misses returns the spans, newest first, in which no signature has every probe. The pack starts
// above after, and p holds only the probes' slices, in the probes' order.
func (p Pack) Misses(after uuid.UUID, probes []int32) (misses []Span) {
	var rowOf [maxSignature/signatureStep + 1][]int // for each height, the row of each probe
	top, missing := 0, false
	for run := 0; run*runLength < len(p.Heights); run++ {
		hit := false
		for _, height := range p.Heights[run*runLength : min((run+1)*runLength, len(p.Heights))] {
			if rowOf[height] == nil {
				for _, probe := range probes {
					rowOf[height] = append(rowOf[height], int(probe)/Slices%int(height))
				}
			}
			hit = hit || p.has(top, rowOf[height])
			top += int(height)
		}
		last := uuid.UUID(p.RunEnds[run*len(uuid.Nil):])
		if !hit && missing {
			misses[len(misses)-1].Last = last
		} else if !hit {
			misses = append(misses, Span{after, last})
		}
		after, missing = last, !hit
	}
	slices.Reverse(misses)
	return misses
}

// has reports whether the signature that starts at row top has each probe.
func (p Pack) has(top int, rows []int) bool {
	all := byte(1)
	for i, row := range rows {
		// Stopping at the first miss is slower, since the processor cannot predict it.
		if all &= bitAt(p.Slices[i], top+row); i%4 == 3 && all == 0 {
			break
		}
	}
	return all == 1
}

// Around returns the spans that hold every id outside misses. Both are newest first.
// Where misses overlap or are out of order, the spans are only wider.
func Around(misses []Span) (spans []Span) {
	last := uuid.Max
	for _, miss := range misses {
		if bytes.Compare(miss.Last[:], last[:]) < 0 {
			spans = append(spans, Span{miss.Last, last})
		}
		if bytes.Compare(miss.After[:], last[:]) < 0 {
			last = miss.After
		}
	}
	return append(spans, Span{uuid.Nil, last})
}
