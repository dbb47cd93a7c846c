package overload

import (
	"bytes"

	"parley/internal/refusal"
)

const (
	maxDepth  = 64
	maxValues = 50_000
	maxBatch  = 16
)

// CheckShape counts brackets and commas outside strings. Whether data is JSON is for the decoder to say.
func CheckShape(data []byte) error {
	depth, values, calls, isBatch := 0, 0, 1, false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			i = endOfString(data, i)
		case '[', '{':
			if depth == 0 {
				isBatch = data[i] == '['
			}
			depth++
			values++
		case ']', '}':
			depth = max(depth-1, 0)
		case ',':
			if values++; isBatch && depth == 1 {
				calls++
			}
		}
		switch {
		case depth > maxDepth:
			return refusal.New(refusal.TooLarge, "JSON can be nested at most %d deep.", maxDepth).Then("Flatten it, or send it as a file.")
		case values > maxValues:
			return refusal.New(refusal.TooLarge, "A request can hold at most %d JSON values.", maxValues).Then("Send the data as a file.")
		case calls > maxBatch:
			return refusal.New(refusal.TooLarge, "A batch can hold at most %d calls.", maxBatch).Then("Send them one at a time.")
		}
	}
	return nil
}

// endOfString finds the quote that closes the one at start: the first after an even run of backslashes.
func endOfString(data []byte, start int) int {
	for at := start; ; {
		next := bytes.IndexByte(data[at+1:], '"')
		if next < 0 {
			return len(data)
		}
		at += 1 + next
		before := at - 1
		for data[before] == '\\' {
			before--
		}
		if (at-before)%2 == 1 {
			return at
		}
	}
}
