package file

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"testing"

	"github.com/minio/sio"
)

// Stored files must open for good, so the chunks that a key gives may never change.
func TestTheStoredFormatIsFixed(t *testing.T) {
	key, plain := bytes.Repeat([]byte{7}, 32), bytes.Repeat([]byte("parley\n"), 200_000)
	var chunks [][]byte
	sealer, err := sio.EncryptWriter(&chunkWriter{put: func(_ int, sealed []byte) error {
		chunks = append(chunks, bytes.Clone(sealed))
		return nil
	}}, cipherFor(key, 0))
	if err == nil {
		_, err = sealer.Write(plain)
	}
	if err != nil || sealer.Close() != nil {
		t.Fatal(err)
	}
	const want = "1049088 351616 91c19cdc56916c1e3097e087702eb3f7a64ecd294988780361303ed1aa8ba053"
	if got := fmt.Sprintf("%d %d %x", len(chunks[0]), len(chunks[1]), sha256.Sum256(bytes.Join(chunks, nil))); got != want {
		t.Errorf("the chunks are %s, want %s", got, want)
	}
	fetch := func(number, from, length int) ([]byte, error) { return chunks[number][from : from+length], nil }
	if got, err := io.ReadAll(&opener{fetch: fetch, key: key, size: int64(len(plain))}); err != nil || !bytes.Equal(got, plain) {
		t.Errorf("%d bytes came back (%v)", len(got), err)
	}
}
