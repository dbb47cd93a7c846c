package file

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"hash"
	"net/http"
	"slices"
	"unicode/utf8"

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
	digest        hash.Hash
	sniffed       string
	pending, runs []byte
	searched      int
	text          indexer
	flags         screen.Set
	credentials   credentialScan
	undecoded     credentialScan // two bytes that look like a byte order mark must not hide the rest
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
	if i.searched += used; i.searched > fullySearchedBytes && i.text.hasNUL && !utf8.Valid(text) {
		i.runs = appendRuns(i.runs[:0], text)
		text = i.runs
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
