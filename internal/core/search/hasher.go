package search

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"hash"
	"math"
)

// termHasher gives the truncated HMAC-SHA256 of many terms under one key.
type termHasher struct {
	mac     hash.Hash
	scratch []byte
}

func newTermHasher(searchKey []byte) *termHasher {
	return &termHasher{hmac.New(sha256.New, searchKey), make([]byte, 0, sha256.BlockSize)}
}

func (h *termHasher) probes(term string) (probes [probesPerTerm]int32) {
	h.mac.Reset()
	h.mac.Write(append(h.scratch, term...))
	sum := h.mac.Sum(h.scratch)
	for i := range probes {
		probes[i] = int32(binary.BigEndian.Uint32(sum[4*i:]) & math.MaxInt32)
	}
	return probes
}
