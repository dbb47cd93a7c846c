package search

import (
	"crypto/sha256"
	"encoding"
	"encoding/binary"
	"hash"
	"math"
)

// termHasher gives the HMAC-SHA256 of many terms under one key. crypto/hmac gives the same, but for
// texts this short it spends a third of its time on copying and padding. This pads each text in place,
// and reads the result from the hash's state.
type termHasher struct {
	sha          resumable
	inner, outer []byte // the states after the key's two blocks
	block, state []byte
}

type resumable interface {
	hash.Hash
	encoding.BinaryAppender
	encoding.BinaryUnmarshaler
}

// newTermHasher takes a key of at most one block, as a vault's is.
func newTermHasher(searchKey []byte) *termHasher {
	h := &termHasher{sha: sha256.New().(resumable), block: make([]byte, sha256.BlockSize)}
	h.inner, h.outer = h.keyed(searchKey, 0x36), h.keyed(searchKey, 0x5c)
	return h
}

func (h *termHasher) keyed(key []byte, pad byte) []byte {
	for i := range h.block {
		h.block[i] = pad
	}
	for i, b := range key {
		h.block[i] ^= b
	}
	h.sha.Reset()
	h.sha.Write(h.block)
	state, _ := h.sha.AppendBinary(nil) // it never fails
	return state
}

// finish hashes text after the block that gave state. The result is good until the next call.
func (h *termHasher) finish(state, text []byte) []byte {
	const lengthBytes, stateHeader = 8, 4
	bits := uint64(sha256.BlockSize+len(text)) * 8
	text = append(text, 0x80)
	text = append(text, make([]byte, -(len(text)+lengthBytes)&(sha256.BlockSize-1))...)
	_ = h.sha.UnmarshalBinary(state) // it is the hash's own
	h.sha.Write(binary.BigEndian.AppendUint64(text, bits))
	h.state, _ = h.sha.AppendBinary(h.state[:0])
	return h.state[stateHeader : stateHeader+sha256.Size]
}

func (h *termHasher) probes(term string) (probes [probesPerTerm]int32) {
	sum := h.finish(h.inner, append(h.block[:0], term...))
	sum = h.finish(h.outer, append(h.block[:0], sum...))
	for i := range probes {
		probes[i] = int32(binary.BigEndian.Uint32(sum[4*i:]) & math.MaxInt32)
	}
	return probes
}
