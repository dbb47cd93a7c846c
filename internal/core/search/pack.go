package search

import (
	"bytes"
	"encoding/binary"
	"math/bits"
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
	Heights []byte // each signature's number of rows, in two bytes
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
		filter := everyBit // an older signature needs other probes, so the pack rules nothing out for it
		if len(one.Signature)%signatureStep == 1 {
			filter = one.Signature[:len(one.Signature)-1]
		}
		pack.Heights = binary.BigEndian.AppendUint16(pack.Heights, uint16(len(filter)/signatureStep)) //nolint:gosec // at most 4,096
		stack = append(stack, filter...)
		if (i+1)%runLength == 0 || i+1 == len(signatures) {
			pack.RunEnds = append(pack.RunEnds, one.ID[:]...)
		}
	}
	for range Slices {
		pack.Slices = append(pack.Slices, make([]byte, (len(stack)/signatureStep+7)/8))
	}
	for at := 0; at < len(stack); at += 8 {
		row, firstColumn := at/signatureStep, at%signatureStep*8
		for set := binary.LittleEndian.Uint64(stack[at:]); set != 0; set &= set - 1 {
			pack.Slices[firstColumn+bits.TrailingZeros64(set)][row/8] |= 1 << (row % 8)
		}
	}
	return pack
}

var everyBit = bytes.Repeat([]byte{0xff}, signatureStep)

func bitAt(slice []byte, n int) byte { return slice[n>>3] >> (n & 7) & 1 }

// Misses returns the spans, newest first, in which no signature has every probe. The pack starts
// above after, and p holds only the probes' slices, in the probes' order.
func (p Pack) Misses(after uuid.UUID, probes []int32) (misses []Span) {
	rowOf := make([][]int, 0, 64) // for each height, the row of each probe
	top, missing := 0, false
	for run := 0; run*len(uuid.Nil) < len(p.RunEnds); run++ {
		hit := false
		for at := 2 * run * runLength; at < min(2*(run+1)*runLength, len(p.Heights)); at += 2 {
			height := int(binary.BigEndian.Uint16(p.Heights[at:]))
			if height >= len(rowOf) {
				rowOf = append(rowOf, make([][]int, height+1-len(rowOf))...)
			}
			if rowOf[height] == nil {
				rowOf[height] = make([]int, len(probes))
				for i, probe := range probes {
					rowOf[height][i] = int(probe) / Slices % height
				}
			}
			hit = hit || p.has(top, rowOf[height])
			top += height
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
