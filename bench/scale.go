package main

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"parley/internal/ops/indexing"
)

const (
	fewMessages = 10_000
	// Each pair has a tenth of the messages, in threads of ten.
	busyPairs, threadLength = 10, 10
)

// filled is an instance with history. Its oldest message has the rare word.
type filled struct {
	*instance
	label string
}

// scaleSuite times the same work on a small and a full database, and then the upkeep of the full one.
func scaleSuite(s *session) {
	small, full := s.fill(fewMessages), s.fill(s.Messages)
	full.firstSearch()
	var workloads []workload
	onSmall, onFull := small.workloads(), full.workloads()
	for i := range onSmall {
		workloads = append(workloads, onSmall[i], onFull[i])
	}
	f := s.measure(workloads...)
	for i := range onSmall[1:] {
		f.atMost(1.3, onFull[1+i].name, onSmall[1+i].name)
	}
	f.atMost(10, "search"+full.label, "inbox of 20"+full.label)
	fmt.Println()
	full.upkeep()
}

// fill sends every message for real, so the tables and indexes are as use would leave them.
func (s *session) fill(messages int) filled {
	p := filled{instance: s.install(crowd(busyPairs, 1000)), label: fmt.Sprintf(" at %d", messages)}
	writers := make([]agent, 3*busyPairs)
	for i := range writers {
		writers[i] = p.agent(sender(i % busyPairs))
	}
	writers[0].post(to(recipient(0)), rareWord+" "+prose(bodySize))

	bar := progressbar.NewOptions(messages, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription("filling"),
		progressbar.OptionShowCount(), progressbar.OptionThrottle(time.Second), progressbar.OptionClearOnFinish(),
		progressbar.OptionSetVisibility(term.IsTerminal(int(os.Stderr.Fd()))))
	var threads [busyPairs]atomic.Int64
	storedBefore, loggedBefore := p.space()
	together(len(writers), func(i int) {
		for threads[i%busyPairs].Add(1) <= int64(messages/busyPairs/threadLength) {
			check(s.ctx.Err())
			thread := inThread(writers[i].post(to(recipient(i%busyPairs)), prose(bodySize)))
			for range threadLength - 1 {
				writers[i].post(thread, prose(bodySize))
			}
			check(bar.Add(threadLength))
		}
	})
	stored, logged := p.space()
	fmt.Printf("each of %d messages took %d bytes in the database and %d of WAL\n", messages, (stored-storedBefore)/messages, (logged-loggedBefore)/messages)
	// What autovacuum and the checkpointer would soon do, and would otherwise do during the timings.
	must(p.sql.Exec(p.ctx, `VACUUM (ANALYZE, PARALLEL 0)`))
	must(p.sql.Exec(p.ctx, `CHECKPOINT`))
	return p
}

// firstSearch times the search that finds no packs of signatures, and waits for those that it sets off.
func (p filled) firstSearch() {
	start := time.Now()
	p.agent(recipient(0)).call("search_messages", `"query":"%s"`, rareWord).expect(1)
	searched := time.Since(start)
	for p.count("signature_packs WHERE slices IS NOT NULL") < p.Messages/busyPairs/indexing.PackSize {
		time.Sleep(50 * time.Millisecond)
	}
	fmt.Printf("the first search%s took %d ms, and packing then took %.2g s\n", p.label, searched.Milliseconds(), (time.Since(start) - searched).Seconds())
}

// workloads starts with the search for a rare word, the only one that is expected to grow with the mailbox.
func (p filled) workloads() []workload {
	writer, reader, owner := p.agent(sender(1)), p.agent(recipient(0)), p.person(ownerOf(recipient(0)))
	thread := reader.call("check_inbox", `"limit":2`).get("messages.1.thread")
	workloads := []workload{
		p.latency("search"+p.label, func() { reader.call("search_messages", `"query":"%s"`, rareWord).expect(1) }),
		p.latency("search for a common word"+p.label, func() { reader.call("search_messages", `"query":"%s"`, commonWord).expect(inboxSize) }),
		p.latency("send"+p.label, func() { writer.post(to(recipient(1)), prose(bodySize)) }),
		p.latency("inbox of 20"+p.label, func() { reader.call("check_inbox", "").expect(inboxSize) }),
		p.latency("read_thread"+p.label, func() { reader.call("read_thread", `"thread":"%s"`, thread).expect(threadLength) }),
		p.latency("list_threads"+p.label, func() { reader.call("list_threads", "") }),
		p.latency("whoami"+p.label, func() { reader.call("whoami", "") }),
		p.latency("thread page"+p.label, func() { owner.get("/threads/" + thread) }),
	}
	for _, path := range []string{"/", "/threads", "/agents", "/agents/bot", "/people", "/activity"} {
		workloads = append(workloads, p.latency("page "+path+p.label, func() { owner.get(path) }))
	}
	return workloads
}
