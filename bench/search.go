package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"time"
)

const rareWord, commonWord = "zeppelin", "the"

// searchSuite looks for one message among 200.
func searchSuite(s *session) {
	p := s.install(pairs(1))
	writer, reader := p.agent(sender(0)), p.agent(recipient(0))
	writer.post(to(recipient(0)), rareWord+" "+prose(bodySize))
	for range 199 {
		writer.post(to(recipient(0)), prose(bodySize))
	}
	s.measure(s.latency("search of 200", func() { reader.call("search_messages", `"query":"%s"`, rareWord).expect(1) }))
}

// haystacksSuite looks for one message among 2,400 of 64 KiB, and in a thread of 20,000. Each haystack has a reader
// of its own. All are compared with an ordinary inbox, since one of large messages gives a single message a page.
func haystacksSuite(s *session) {
	const largeMessages, largeSize, threadMessages = 2400, 64 << 10, 20_000
	p := s.install(pairs(3))
	haystacks := []struct {
		name     string
		messages int
		body     func() string
	}{
		{"a thread of 20,000", threadMessages, func() string { return prose(bodySize) }},
		{"2,400 of 64 KiB, prose", largeMessages, func() string { return prose(largeSize) }},
		{"2,400 of 64 KiB, no word twice", largeMessages, func() string { return randomWords(largeSize) }},
	}
	var workloads []workload
	for i, h := range haystacks {
		first := p.agent(sender(i)).post(to(recipient(i)), rareWord+" "+prose(bodySize))
		destination, within := to(recipient(i)), ""
		if h.messages == threadMessages {
			destination, within = inThread(first), ","+inThread(first)
		}
		writers := []agent{p.agent(sender(i)), p.agent(sender(i)), p.agent(sender(i)), p.agent(sender(i))}
		var sent atomic.Int64
		together(len(writers), func(w int) {
			for sent.Add(1) < int64(h.messages) {
				check(s.ctx.Err())
				writers[w].post(destination, h.body())
			}
		})
		reader := p.agent(recipient(i))
		search := func() { reader.call("search_messages", `"query":"%s"%s`, rareWord, within).expect(1) }
		start := time.Now()
		search()
		fmt.Printf("the first search of %s took %d ms, and set off the packing\n", h.name, time.Since(start).Milliseconds())
		workloads = append(workloads, s.latency("search of "+h.name, search),
			s.latency("for a common word in "+h.name, func() { reader.call("search_messages", `"query":"%s"%s`, commonWord, within) }))
	}
	must(p.sql.Exec(p.ctx, `VACUUM (ANALYZE, PARALLEL 0)`))
	for p.count("signature_packs WHERE slices IS NULL") > 0 {
		time.Sleep(50 * time.Millisecond)
	}
	reader := p.agent(recipient(0))
	f := s.measure(append(workloads,
		s.latency("an author who wrote none of 20,000", func() { reader.call("search_messages", `"from":"@nobody"`).expect(0) }),
		s.latency("inbox of 20", func() { reader.call("check_inbox", "").expect(inboxSize) }))...)
	for _, h := range haystacks {
		f.atMost(20, "search of "+h.name, "inbox of 20")
	}
}

// randomWords is like a log of ids: about 9,000 words in 64 KiB, nearly all different.
func randomWords(size int) string {
	var text strings.Builder
	for text.WriteString(commonWord); text.Len() < size; {
		text.WriteByte(' ')
		for range 6 {
			text.WriteByte("abcdefghijklmnopqrstuvwxyz"[rand.IntN(26)]) //nolint:gosec // sample text
		}
	}
	return text.String()[:size]
}
