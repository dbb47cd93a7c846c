package service

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"parley/internal/api"
	"parley/internal/refusal"
)

const (
	maxFindBytes = 500
	// A match is shown with at most this many characters before it, and this many in all.
	charsBeforeMatch, matchChars = 200, 800
	// A longer line is searched in pieces, which overlap by more than a match takes in any letter case.
	pieceBytes, overlapBytes = 32 << 10, 4 * maxFindBytes
	// So many matches are enough for a model to choose from, and cost it less than a page.
	maxMatches = 100
)

// findLines lists the lines of text that hold wanted, in any letter case. The text starts at page.Offset.
func findLines(page *api.AttachmentPage, text io.Reader, wanted string) error {
	if len(wanted) > maxFindBytes {
		return refusal.New(refusal.TooLarge, `"find" can have at most %d bytes.`, maxFindBytes).Then("Look for a part of it.")
	}
	lowered := bytes.ToLower([]byte(wanted))
	var passed []byte // the part of the current piece that the next does not repeat
	pieces := bufio.NewScanner(text)
	pieces.Split(func(data []byte, atEnd bool) (advance int, piece []byte, _ error) {
		advance, piece = nextPiece(data, atEnd)
		passed = data[:advance]
		return advance, piece, nil
	})
	page.Untrusted.Matches = []api.Match{}
	left := budget(pageBytes)
	for offset := page.Offset; pieces.Scan(); offset += utf8.RuneCount(passed) {
		// Lowering keeps the number of characters, though not of bytes.
		before, _, found := bytes.Cut(bytes.ToLower(pieces.Bytes()), lowered)
		if !found || utf8.RuneCount(before) >= utf8.RuneCount(passed) {
			continue
		}
		line, skipped := bytes.Runes(bytes.TrimRight(pieces.Bytes(), "\r\n")), 0
		if len(line) > matchChars {
			skipped = max(0, utf8.RuneCount(before)-charsBeforeMatch)
		}
		match := api.Match{Offset: offset + skipped, Text: string(line[skipped:min(len(line), skipped+matchChars)])}
		if _, isFull := within(&left, []api.Match{match}); isFull || len(page.Untrusted.Matches) == maxMatches {
			page.More, page.NextOffset = true, offset
			return nil
		}
		page.Untrusted.Matches = append(page.Untrusted.Matches, match)
	}
	return pieces.Err()
}

// nextPiece splits off a line, or the start of a long one.
func nextPiece(data []byte, atEnd bool) (advance int, piece []byte) {
	charStart := func(at int) int {
		for !utf8.RuneStart(data[at]) {
			at--
		}
		return at
	}
	switch end := bytes.IndexByte(data[:min(len(data), pieceBytes)], '\n'); {
	case end >= 0:
		return end + 1, data[:end+1]
	case len(data) > pieceBytes:
		return charStart(pieceBytes - overlapBytes), data[:charStart(pieceBytes)]
	case atEnd && len(data) > 0:
		return len(data), data
	}
	return 0, nil
}
