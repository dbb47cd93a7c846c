package search

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"strings"
	"testing"
)

func TestProbesAreTruncatedHMAC(t *testing.T) {
	t.Parallel()
	hasher := newTermHasher(testKey)
	for length := range 3 * sha256.BlockSize {
		term := strings.Repeat("abc", sha256.BlockSize)[:length]
		mac := hmac.New(sha256.New, testKey)
		mac.Write([]byte(term))
		for i, probe := range hasher.probes(term) {
			if want := binary.BigEndian.Uint32(mac.Sum(nil)[4*i:]) & math.MaxInt32; int64(probe) != int64(want) {
				t.Fatalf("probe %d of a term of %d bytes is %d, want %d", i, length, probe, want)
			}
		}
	}
}
