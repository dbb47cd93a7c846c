package main

import (
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

// Words follow Zipf's law over a made-up vocabulary, as in prose: a 1 KiB body has about 160 words,
// of which about 115 differ. They need no escaping in JSON or XML.
var corpus = sync.OnceValue(func() string {
	random := rand.New(rand.NewPCG(1, 2)) //nolint:gosec // sample text
	const letters = "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrrddddllllcccuuummwwffggyyppbvkjxqz"
	vocabulary := make([]string, 30_000)
	for rank := range vocabulary {
		word := make([]byte, 2+random.IntN(3))
		if rank >= 50 {
			word = make([]byte, 3+random.IntN(8))
		}
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		vocabulary[rank] = string(word)
	}
	vocabulary[0] = commonWord
	ranks := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	var text strings.Builder
	for text.Len() < 8<<20 {
		text.WriteString(vocabulary[ranks.Uint64()])
		switch random.IntN(16) {
		case 0:
			text.WriteByte('.')
		case 1:
			text.WriteByte(',')
		}
		text.WriteByte(' ')
	}
	return text.String()
})

var bodies atomic.Int64

// prose is size bytes of text, different every time: a serial number, and a passage of the corpus.
func prose(size int) string {
	serial := strconv.FormatInt(bodies.Add(1), 10) + " "
	start := rand.IntN(len(corpus()) - size) //nolint:gosec // sample text
	return serial + corpus()[start:start+size-len(serial)]
}

const bodySize = 1 << 10
