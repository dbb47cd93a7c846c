package file

import (
	"bytes"

	"parley/internal/core/screen"
)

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

const (
	// So much of any file is searched byte for byte. Past it, what is not text is searched by its readable runs,
	// since undoing disguises in compressed data takes ten times as long.
	fullySearchedBytes = 10 << 20
	shortestRun        = 12
)

func isReadable(b byte) bool { return b-' ' < 0x7F-' ' || b-'\t' <= '\r'-'\t' }

// appendRuns adds each long run of readable ASCII in a block, and those at its ends, which may go on in another.
func appendRuns(runs, block []byte) []byte {
	for at := 0; ; at += shortestRun { // no long run fits between two probes
		at = min(at, len(block)-1)
		if isReadable(block[at]) {
			start, end := at, at
			for start > 0 && isReadable(block[start-1]) {
				start--
			}
			for end < len(block) && isReadable(block[end]) {
				end++
			}
			if start == 0 || end == len(block) || end-start >= shortestRun {
				if start > 0 {
					runs = append(runs, '\n')
				}
				runs = append(runs, block[start:end]...)
			}
			if at = end; at == len(block) {
				return runs
			}
		}
		if at == len(block)-1 {
			return append(runs, '\n')
		}
	}
}
