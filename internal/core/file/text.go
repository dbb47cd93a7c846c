package file

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"sort"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// A file is text if it has no NUL, and at most one character in this many is broken.
const charsPerBroken = 10

var replacement = []byte(string(utf8.RuneError))

// textIndex lets a reader start at any character without decoding those before it.
type textIndex struct {
	Chars int `json:"chars"`
	// Broken counts the characters that had to be replaced with U+FFFD.
	Broken int `json:"broken,omitzero"`
	// Mark is the byte order mark of UTF-16, which a decoder needs wherever it starts.
	Mark []byte `json:"mark,omitzero"`
	// Places has the offset of every block but the first, in characters and in bytes.
	Places [][2]int `json:"places,omitzero"`
}

func (x textIndex) newDecoder() transform.Transformer {
	if x.Mark == nil {
		return unicode.UTF8.NewDecoder()
	}
	return unicode.BOMOverride(transform.Nop)
}

// IsExact reports whether the text is the file's very bytes.
func (x textIndex) IsExact() bool { return x.Mark == nil && x.Broken == 0 }

// indexer builds a textIndex.
type indexer struct {
	textIndex
	decoder transform.Transformer
	decoded []byte
	bytes   int
	hasNUL  bool
}

// add returns a block as text, and how many of its bytes that took. The rest begin a character.
func (x *indexer) add(block []byte, isLast bool) (text []byte, used int) {
	if x.decoder == nil {
		if bytes.HasPrefix(block, []byte{0xFF, 0xFE}) || bytes.HasPrefix(block, []byte{0xFE, 0xFF}) {
			x.Mark = bytes.Clone(block[:2])
		}
		x.decoder = x.newDecoder()
	} else if !x.hasNUL && len(block) > 0 {
		x.Places = append(x.Places, [2]int{x.Chars, x.bytes})
	}
	text, used = block, len(block)
	if x.Mark != nil || !x.hasNUL && !utf8.Valid(block) {
		x.decoded = slices.Grow(x.decoded[:0], len(replacement)*len(block))
		written, read, _ := x.decoder.Transform(x.decoded[:cap(x.decoded)], block, isLast) // which stops only before part of a character
		if text, used = x.decoded[:written], read; !bytes.Equal(text, block[:used]) {
			x.Broken += bytes.Count(text, replacement)
		}
	}
	if x.hasNUL = x.hasNUL || bytes.IndexByte(text, 0) >= 0; !x.hasNUL {
		x.Chars, x.bytes = x.Chars+utf8.RuneCount(text), x.bytes+used
	}
	return text, used
}

func (x *indexer) isText() bool { return !x.hasNUL && x.Broken*charsPerBroken <= x.Chars }

// TextFrom reads a text file as UTF-8, starting at a character.
func (c *Content) TextFrom(char int) (*bufio.Reader, error) {
	var start [2]int
	var source io.Reader = c
	if at := sort.Search(len(c.Text.Places), func(i int) bool { return c.Text.Places[i][0] > char }); at > 0 {
		start, source = c.Text.Places[at-1], io.MultiReader(bytes.NewReader(c.Text.Mark), c)
	}
	if _, err := c.Seek(int64(start[1]), io.SeekStart); err != nil {
		return nil, err
	}
	if !c.Text.IsExact() {
		source = transform.NewReader(source, c.Text.newDecoder())
	}
	text := bufio.NewReader(source)
	return text, skipChars(text, char-start[0])
}

// AllText is Bytes for a text file, as UTF-8.
func (c *Content) AllText() (string, error) {
	data, err := c.Bytes()
	if err == nil && !c.Text.IsExact() {
		data, _, err = transform.Bytes(c.Text.newDecoder(), data)
	}
	return string(data), err
}

// skipChars counts the bytes that start a character, since the text is valid.
func skipChars(text *bufio.Reader, count int) error {
	for {
		if _, err := text.Peek(1); err == io.EOF {
			return nil
		} else if err != nil {
			return err
		}
		buffered, _ := text.Peek(text.Buffered())
		for i, b := range buffered {
			if !utf8.RuneStart(b) {
				continue
			}
			if count--; count < 0 {
				_, err := text.Discard(i)
				return err
			}
		}
		_, _ = text.Discard(len(buffered)) // it has them
	}
}
