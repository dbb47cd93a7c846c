package file

import (
	"bytes"
	"errors"
	"io"

	"github.com/minio/sio"
)

// A file is one stream in sio's format, DARE 2.0: packages of 64 KiB, each sealed with AES-256-GCM
// and bound to its place. A chunk is a run of whole packages.
const (
	packageBytes       = 64 << 10
	packageOverhead    = 32
	sealedPackageBytes = packageBytes + packageOverhead
	packagesPerChunk   = 16

	// SealedChunkBytes is the size of each of a file's chunks but the last.
	SealedChunkBytes = packagesPerChunk * sealedPackageBytes
	// MaxSealedWholeBytes bounds the one chunk of a file that is sealed whole.
	MaxSealedWholeBytes = 10<<20 + wholeOverhead
	wholeOverhead       = 29
)

var errDamaged = errors.New("it is cut short or altered")

// Each key seals one stream, so the nonce can be the same for all, and a reader knows what it must be.
func cipherFor(key []byte, firstPackage int64) sio.Config {
	return sio.Config{
		MinVersion: sio.Version20, MaxVersion: sio.Version20, CipherSuites: []byte{sio.AES_256_GCM},
		Key: key, Nonce: new([12]byte), SequenceNumber: uint32(firstPackage), //nolint:gosec // a file has at most 8,192
	}
}

// hasOurNonce checks the header of the first package that a reader takes. sio believes that one, and
// mixes each package's place into it, so another nonce could make a package open in the wrong place.
func hasOurNonce(sealed []byte) bool {
	const nonceAt, isLast = 4, 0x80
	var zeros [11]byte
	return len(sealed) > packageOverhead && sealed[nonceAt]&^isLast == 0 && bytes.HasPrefix(sealed[nonceAt+1:], zeros[:])
}

func packagesIn(size, each int64) int64 { return (size + each - 1) / each }

// fetcher returns up to length bytes of a chunk, starting at from.
type fetcher func(number, from, length int) ([]byte, error)

// opener decrypts a file from any place. It returns only bytes that it has authenticated, and it knows
// the size from the sealed description, so a file that has lost its end never looks finished.
type opener struct {
	fetch    fetcher
	key      []byte
	size, at int64
	plain    io.Reader // nil until the first read after a seek
	err      error
}

func (o *opener) Read(into []byte) (n int, err error) {
	if o.err != nil {
		return 0, o.err
	} else if o.at >= o.size {
		return 0, io.EOF
	}
	if o.plain == nil {
		err = o.start()
	}
	if err == nil {
		n, err = io.ReadFull(o.plain, into[:min(int64(len(into)), o.size-o.at)])
		o.at += int64(n)
	}
	if err != nil && o.err == nil {
		o.err = errDamaged
	}
	return n, o.err
}

func (o *opener) start() (err error) {
	first := o.at / packageBytes
	source := &sealedStream{opener: o, at: first * sealedPackageBytes, end: o.size + packagesIn(o.size, packageBytes)*packageOverhead}
	if o.plain, err = sio.DecryptReader(source, cipherFor(o.key, first)); err == nil {
		_, err = io.CopyN(io.Discard, o.plain, o.at%packageBytes)
	}
	return err
}

func (o *opener) Seek(offset int64, whence int) (int64, error) {
	switch whence {
	case io.SeekCurrent:
		offset += o.at
	case io.SeekEnd:
		offset += o.size
	}
	if offset < 0 {
		return o.at, errors.New("seeking before the start of a file")
	}
	if offset != o.at {
		o.at, o.plain = offset, nil
	}
	return offset, nil
}

// sealedStream fetches a little at first, for a reader that wants one page, and then whole chunks.
type sealedStream struct {
	opener   *opener
	at, end  int64
	begun    bool
	buffered []byte
}

func (s *sealedStream) Read(into []byte) (int, error) {
	if len(s.buffered) == 0 {
		if s.at == s.end {
			return 0, io.EOF
		}
		if s.opener.err = s.fill(); s.opener.err != nil {
			return 0, errDamaged // sio would take some errors for the end
		}
	}
	n := copy(into, s.buffered)
	s.buffered = s.buffered[n:]
	return n, nil
}

func (s *sealedStream) fill() error {
	from := s.at % SealedChunkBytes
	length := min(SealedChunkBytes-from, s.end-s.at)
	if !s.begun {
		length = min(length, 2*sealedPackageBytes)
	}
	sealed, err := s.opener.fetch(int(s.at/SealedChunkBytes), int(from), int(length))
	if err != nil {
		return err
	} else if int64(len(sealed)) != length || !hasOurNonce(sealed) {
		return errDamaged
	}
	s.buffered, s.at, s.begun = sealed, s.at+length, true
	return nil
}
