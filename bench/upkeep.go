package main

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync/atomic"
	"time"
)

const upkeepSenders = 4

// upkeep times an export, a rotation and a purge, and what the last two do to sends.
func (p filled) upkeep() {
	p.export()
	normal := p.sendsDuring(func() { time.Sleep(p.Duration) })
	fmt.Printf("send p99 with nothing else running = %.3g ms\n", normal)
	slowed := func(what string, args ...string) {
		p99 := p.sendsDuring(func() {
			start := time.Now()
			peak := peakMemory(p.command(args...))
			fmt.Printf("%s took %.3g s and %d MiB\n", what, time.Since(start).Seconds(), peak>>20)
		})
		verdict(p99 <= 3*normal, "send p99 during it / normal = %.2f, target at most 3", p99/normal)
	}
	slowed(fmt.Sprintf("rotating the keys of %d accounts", p.count("accounts")), "keys", "rotate")

	expired := p.Messages / 10
	must(p.sql.Exec(p.ctx, `
		WITH aged AS (UPDATE parley.messages SET sent_at = sent_at - interval '181 days'
		              WHERE id IN (SELECT id FROM parley.messages ORDER BY id LIMIT $1) RETURNING id)
		UPDATE parley.copies SET delivered_at = delivered_at - interval '181 days' FROM aged WHERE message_id = aged.id`, expired))
	must(p.sql.Exec(p.ctx, `CHECKPOINT`))
	slowed(fmt.Sprintf("parley maintain, purging %d messages and checking the rest,", expired), "maintain")
	if left := p.count("messages WHERE sent_at < now() - interval '180 days'"); left > 0 {
		failf("the purge left %d expired messages", left)
	}
}

func (p filled) export() {
	owner := p.person(ownerOf(recipient(0)))
	must(p.sql.Exec(p.ctx, `
		UPDATE parley.credentials SET proved_at = now()
		WHERE party_id = (SELECT id FROM parley.accounts WHERE handle = ltrim($1, '@'))`, ownerOf(recipient(0))))
	before, _ := p.memory("VmHWM")
	start := time.Now()
	owner.write("GET", "/settings/data/export", "")
	check(owner.conn.SetDeadline(time.Now().Add(10 * requestTimeout)))
	response := must(http.ReadResponse(owner.reader, nil)) //nolint:bodyclose // closed below
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		failf("the export was refused: %s", response.Status)
	}
	size := must(io.Copy(io.Discard, response.Body))
	after, _ := p.memory("VmHWM")
	fmt.Printf("exporting %d messages (%d MiB zipped) took %.3g s; the server's peak memory went from %d to %d MiB\n",
		p.Messages/busyPairs, size>>20, time.Since(start).Seconds(), before>>20, after>>20)
}

// sendsDuring returns the 99th percentile of the sends made while work runs, in milliseconds.
func (p *instance) sendsDuring(work func()) float64 {
	var done atomic.Bool
	times, writers := make([][]time.Duration, upkeepSenders), make([]agent, upkeepSenders)
	for i := range writers {
		writers[i] = p.agent(sender(1 + i))
	}
	together(upkeepSenders+1, func(i int) {
		if i == upkeepSenders {
			defer done.Store(true)
			work()
			return
		}
		for !done.Load() {
			start := time.Now()
			writers[i].post(to(recipient(1+i)), prose(bodySize))
			times[i] = append(times[i], time.Since(start))
		}
	})
	return percentile(slices.Concat(times...), 99)
}
