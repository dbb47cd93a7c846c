package main

import (
	"bufio"
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"
)

const (
	mib       = 1 << 20
	largeFile = 500 // MiB
	transfers = 8
)

// filesSuite moves large files through the HTTP API, and beside it through psql.
func filesSuite(s *session) {
	// Text is searched for credentials word by word, and other bytes take another path, so both are timed.
	noise, log := make([]byte, mib), []byte(prose(mib))
	rand.Read(noise)
	for _, part := range []func(){
		func() { s.largeFiles(noise, log) }, func() { s.manyTransfers(noise) }, s.lastPages, func() { s.filesInsideACall(noise) },
	} {
		s.scoped(part)
	}
}

func (s *session) largeFiles(noise, log []byte) {
	p := s.install(pairs(1))
	p.upAndDown(sender(0), noise[:1], 1)
	before, _ := p.memory("VmHWM")
	seconds := func(name string, work func() time.Duration) workload {
		return workload{name, "s", func() float64 {
			p.settle()
			return work().Seconds()
		}}
	}
	f := s.measure(
		seconds("500 MiB archive up and down", func() time.Duration { return p.upAndDown(sender(0), noise, largeFile) }),
		seconds("500 MiB log up and down", func() time.Duration { return p.upAndDown(sender(0), log, largeFile) }),
		seconds("500 MiB in and out with psql", p.psqlCopy(noise)))
	f.atMost(2, "500 MiB archive up and down", "500 MiB in and out with psql")
	f.atMost(2, "500 MiB log up and down", "500 MiB in and out with psql")
	if peak, ok := p.memory("VmHWM"); ok && len(f) > 0 {
		verdict(peak-before < 32*mib, "the server grew by %d MiB, target under 32", (peak-before)/mib)
	}
	fmt.Println()
}

// settle lets each run start with empty tables and no writing left over from the one before.
func (p *instance) settle() {
	for p.count("files") > 0 {
		check(p.ctx.Err())
		time.Sleep(20 * time.Millisecond)
	}
	must(p.sql.Exec(p.ctx, `TRUNCATE parley.file_chunks; DROP TABLE IF EXISTS copied`))
	must(p.sql.Exec(p.ctx, `CHECKPOINT`))
}

func repeated(block []byte, count int) io.Reader {
	blocks := make([]io.Reader, count)
	for i := range blocks {
		blocks[i] = bytes.NewReader(block)
	}
	return io.MultiReader(blocks...)
}

func (p *instance) fileRequest(agent, method, path string, body io.Reader, size int, answer io.Writer) {
	request := must(http.NewRequestWithContext(p.ctx, method, "http://"+p.host+"/api/v1/files"+path, body))
	request.ContentLength = int64(size)
	request.Header.Set("Authorization", "Bearer "+p.Tokens[agent])
	response := must(http.DefaultClient.Do(request)) //nolint:bodyclose // closed below
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		failf("%s: %.300s", response.Status, must(io.ReadAll(response.Body)))
	}
	must(io.Copy(answer, response.Body))
}

func (p *instance) upload(agent string, block []byte, count int) (id string) {
	var answer bytes.Buffer
	p.fileRequest(agent, http.MethodPost, "?name=file", repeated(block, count), len(block)*count, &answer)
	return gjson.GetBytes(answer.Bytes(), "id").Str
}

// upAndDown fails unless the same bytes come back.
func (p *instance) upAndDown(agent string, block []byte, count int) time.Duration {
	want, got := crc32.NewIEEE(), crc32.NewIEEE()
	must(io.Copy(want, repeated(block, count)))
	start := time.Now()
	id := p.upload(agent, block, count)
	p.fileRequest(agent, http.MethodGet, "/"+id, nil, 0, got)
	took := time.Since(start)
	if got.Sum32() != want.Sum32() {
		failf("a file came back changed")
	}
	p.fileRequest(agent, http.MethodDelete, "/"+id, nil, 0, io.Discard)
	return took
}

// psqlCopy is the quickest way that psql has: binary COPY of rows of a mebibyte, with no compression.
func (p *instance) psqlCopy(block []byte) func() time.Duration {
	path := filepath.Join(p.dir, "rows")
	file := must(os.Create(path))
	rows := bufio.NewWriter(file)
	must(rows.WriteString("PGCOPY\n\xff\r\n\x00" + strings.Repeat("\x00", 8)))
	for range largeFile {
		must(rows.Write(binary.BigEndian.AppendUint32([]byte{0, 1}, mib)))
		must(rows.Write(block))
	}
	must(rows.WriteString("\xff\xff"))
	check(rows.Flush())
	check(file.Close())
	return func() time.Duration {
		must(p.sql.Exec(p.ctx, `CREATE TABLE copied (chunk bytea); ALTER TABLE copied ALTER chunk SET STORAGE EXTERNAL`))
		start := time.Now()
		output(exec.CommandContext(p.ctx, p.cluster.Program("psql"), "-X", "-v", "ON_ERROR_STOP=1", p.cluster.URL("postgres", "parley"),
			"-c", `\copy copied FROM '`+path+`' (FORMAT binary)`, "-c", `\copy copied TO '`+os.DevNull+`' (FORMAT binary)`))
		return time.Since(start)
	}
}

func (s *session) manyTransfers(noise []byte) {
	if !strings.Contains("eight transfers", s.Only) {
		return
	}
	const first = 1 + upkeepSenders
	p := s.install(pairs(first + transfers))
	normal, start := p.sendsDuring(func() { time.Sleep(s.Duration) }), time.Now()
	busy := p.sendsDuring(func() { together(transfers, func(i int) { p.upAndDown(sender(first+i), noise, largeFile) }) })
	fmt.Printf("Eight transfers of 500 MiB, up and down, took %.0f s.\n", time.Since(start).Seconds())
	verdict(busy <= 3*normal, "sends' p99 meanwhile = %s ms, %.1f times the normal %s, target at most 3", rounded(busy), busy/normal, rounded(normal))
	if peak, ok := p.memory("VmHWM"); ok {
		verdict(peak < 200*mib, "peak memory = %d MiB, target under 200", peak/mib)
	}
	fmt.Println()
}

func (s *session) lastPages() {
	p := s.install(pairs(1))
	writer, reader := p.agent(sender(0)), p.agent(recipient(0))
	lastPage := func(name string, size int) workload {
		// A letter of two bytes keeps offsets in characters from being offsets in bytes.
		id := p.upload(sender(0), []byte("é"+prose(size/100-2)), 100)
		writer.post(to(recipient(0))+`,"attachments":[{"id":"`+id+`"}]`, "Attached")
		return s.latency(name, func() { reader.call("read_attachment", `"id":"%s","offset":-20000`, id) })
	}
	s.measure(lastPage("last page of 100 KB", 100_000), lastPage("last page of 10 MiB", 10*mib)).atMost(2, "last page of 10 MiB", "last page of 100 KB")
	fmt.Println()
}

func (s *session) filesInsideACall(noise []byte) {
	if !strings.Contains("inside a call", s.Only) {
		return
	}
	encoded := base64.StdEncoding.EncodeToString(bytes.Repeat(noise, 10))
	ten := func(item string) string { return strings.TrimSuffix(strings.Repeat(item+",", 10), ",") }
	growth := func(transport string, send func(agent)) {
		s.scoped(func() {
			p := s.install(pairs(1))
			writer := p.agent(sender(0))
			writer.post(to(recipient(0)), "Hello")
			before, _ := p.memory("VmHWM")
			send(writer)
			if peak, ok := p.memory("VmHWM"); ok {
				verdict(peak-before <= 300*mib, "100 MiB of files inside a call over %s: the server grew by %d MiB, target at most 300", transport, (peak-before)/mib)
			}
			if stored := p.count("attachments"); stored != 10 {
				failf("%d files were attached, want 10", stored)
			}
		})
	}
	growth("MCP", func(writer agent) {
		writer.post(to(recipient(0))+`,"attachments":[`+ten(`{"name":"file","base64":"`+encoded+`"}`)+`]`, "Attached")
	})
	growth("A2A", func(writer agent) {
		writer.headers += "A2A-Version: 1.0\r\n"
		writer.write("POST", "/a2a/"+recipient(0)[1:], `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"1",`+
			`"role":"ROLE_USER","parts":[`+ten(`{"raw":"`+encoded+`"}`)+`]},"configuration":{"returnImmediately":true}}}`)
		writer.read()
	})
}
