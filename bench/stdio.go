package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
)

// stdioSuite compares calls through `parley mcp` with the same calls over HTTP.
func stdioSuite(s *session) {
	const inbox = 20
	p := s.install(pairs(2))
	writer, reader := p.agent(sender(0)), p.agent(recipient(1))
	for filler := p.agent(sender(1)); reader.call("check_inbox", "").messages() < inbox; {
		filler.post(to(recipient(1)), prose(bodySize))
	}
	writeThrough, readThrough := p.stdio(sender(0)), p.stdio(recipient(1))
	f := s.measure(
		s.latency("send over HTTP", func() { writer.post(to(recipient(0)), prose(bodySize)) }),
		s.latency("send through parley mcp", func() {
			if sent := writeThrough("post_message", fmt.Sprintf(`%s,"body":"%s"`, to(recipient(0)), prose(bodySize))); sent.get("state") != "sent" {
				failf("a message was not delivered: %.500s", sent)
			}
		}),
		s.latency("inbox of 20 over HTTP", func() { reader.call("check_inbox", "").expect(inbox) }),
		s.latency("inbox of 20 through parley mcp", func() { readThrough("check_inbox", "").expect(inbox) }))
	for _, call := range []string{"send", "inbox of 20"} {
		if through, over := call+" through parley mcp", call+" over HTTP"; f[through] != nil && f[over] != nil {
			extra := f.median(through) - f.median(over)
			verdict(extra < 1, "%s takes %.2f ms more, target under 1", through, extra)
		}
	}
}

// stdio starts `parley mcp` as a harness would, and returns a way to call its tools.
func (p *instance) stdio(agent string) func(tool, arguments string) result {
	command := p.beside(agent, "mcp")
	command.Stdout = nil
	in, out := must(command.StdinPipe()), bufio.NewReaderSize(must(command.StdoutPipe()), 1<<20)
	check(command.Start())
	p.atEnd(func() error {
		if err := errors.Join(in.Close(), command.Wait()); p.ctx.Err() == nil {
			return err
		}
		return nil
	})
	id := 0
	request := func(method, params string) []byte {
		id++
		must(fmt.Fprintf(in, `{"jsonrpc":"2.0","id":%d,"method":"%s","params":%s}`+"\n", id, method, params))
		return must(out.ReadSlice('\n'))
	}
	request("initialize", `{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}`)
	return func(tool, arguments string) result {
		reply := request("tools/call", `{"name":"`+tool+`","arguments":{`+arguments+`}}`)
		_, structured, ok := bytes.Cut(reply, []byte(`"structuredContent":`))
		if !ok {
			failf("a call was refused: %.500s", reply)
		}
		return structured
	}
}
