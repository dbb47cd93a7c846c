package file

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"hash"
	"net/http"
	"slices"

	"parley/internal/core/screen"
)

// Details are what was learnt of a file as it arrived, so that sending or paging it need not read it all.
type Details struct {
	Digest []byte `json:"digest"`
	// Credential is the kind of the first one in the file, if it has any.
	Credential string    `json:"credential,omitzero"`
	Text       textIndex `json:"text,omitzero"`
	// Flags are those that the start of a text raises.
	Flags screen.Set `json:"flags,omitzero"`
}

// inspector works a file's type and details out, a block at a time.
type inspector struct {
	digest      hash.Hash
	sniffed     string
	pending     []byte
	text        indexer
	flags       screen.Set
	credentials credentialScan
	undecoded   credentialScan // two bytes that look like a byte order mark must not hide the rest
}

func newInspector() *inspector { return &inspector{digest: sha256.New()} }

func (i *inspector) add(arrived []byte) {
	i.digest.Write(arrived)
	for block := range slices.Chunk(arrived, packageBytes) {
		if i.pending = append(i.pending, block...); len(i.pending) >= packageBytes {
			i.step(false)
		}
	}
}

func (i *inspector) step(isLast bool) {
	// What is not text is searched too, because an archive or a core dump may hold some.
	text, used := i.text.add(i.pending, isLast)
	if i.sniffed == "" {
		i.sniffed = http.DetectContentType(i.pending)
		if !i.text.hasNUL {
			i.flags = screen.Find(startOf(text))
		}
	}
	i.credentials.add(text, isLast)
	if i.text.Mark != nil {
		i.undecoded.add(i.pending[:used], isLast)
	}
	i.pending = i.pending[:copy(i.pending, i.pending[used:])]
}

func (i *inspector) finish() (fileType string, details Details) {
	i.step(true)
	details = Details{Digest: i.digest.Sum(nil), Credential: cmp.Or(i.credentials.found, i.undecoded.found)}
	// A text can start with the letters that mark a GIF, and no picture is all text.
	switch isAllText := i.text.isText() && i.text.IsExact(); {
	case slices.Contains(imageTypes, i.sniffed) && !isAllText:
		return i.sniffed, details
	case i.text.isText():
		details.Text, details.Flags = i.text.textIndex, i.flags
		return typeText, details
	}
	return typeBinary, details
}

// screenedBytes is less than the first block gives in any encoding.
const screenedBytes = 30 << 10

// startOf ends between words, because half of a harmless address can look like a suspicious one.
func startOf(text []byte) string {
	if len(text) <= screenedBytes {
		return string(text)
	}
	const longestWord = 1 << 10
	from := screenedBytes - longestWord
	if at := bytes.LastIndexAny(text[from:screenedBytes], " \n,"); at >= 0 {
		return string(text[:from+at])
	}
	return string(text[:screenedBytes])
}

// Windows overlap by more than a credential and the words that name it take.
const (
	windowBytes  = 128 << 10
	overlapBytes = 4 << 10
	longestLine  = 16 << 10
)

// credentialScan searches a stream of text for a credential.
type credentialScan struct {
	window []byte
	found  string
}

func (s *credentialScan) add(text []byte, isLast bool) {
	if s.found != "" {
		return
	}
	if s.window = append(s.window, text...); isLast {
		s.found = screen.Credential(string(s.window))
	} else if len(s.window) >= windowBytes {
		end := s.breakBefore(len(s.window))
		s.found = screen.Credential(string(s.window[:end]))
		s.window = s.window[:copy(s.window, s.window[s.breakBefore(end-overlapBytes):])]
	}
}

// breakBefore finds the end of a line, or failing that of a word. Half of a placeholder can look like a credential.
func (s *credentialScan) breakBefore(at int) int {
	from := at - longestLine
	for _, separator := range []byte("\n ,") {
		if found := bytes.LastIndexByte(s.window[from:at], separator); found >= 0 {
			return from + found + 1
		}
	}
	return at
}
