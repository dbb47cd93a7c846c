package main

import (
	"bytes"
	"crypto/rand"
	"fmt"
	"net/url"
	"time"

	"parley/internal/core/screen"
)

const largestBody = 64 << 10

// transportsSuite compares the four ways to send, and times screening and waking.
func transportsSuite(s *session) {
	p := s.install(pairs(2))
	overMCP, overA2A, inBrowser := p.agent(sender(0)), p.agent(sender(0)), p.person(ownerOf(sender(0)))
	overA2A.headers += "A2A-Version: 1.0\r\n"
	overAPI := p.agent(sender(0))
	f := s.measure(
		s.latency("send over MCP", func() { overMCP.post(to(recipient(0)), prose(bodySize)) }),
		s.latency("send over the HTTP API", func() {
			overAPI.write("POST", "/api/v1/messages", fmt.Sprintf(`{%s,"body":"%s"}`, to(recipient(0)), prose(bodySize)))
			if _, reply := overAPI.read(); !bytes.Contains(reply, []byte(`"outcome":"delivered"`)) {
				failf("a message was not delivered: %.500s", reply)
			}
		}),
		s.latency("send over A2A", func() {
			overA2A.write("POST", "/a2a/"+recipient(0)[1:], fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":`+
				`{"messageId":"%s","role":"ROLE_USER","parts":[{"text":"%s"}]},"configuration":{"returnImmediately":true}}}`, rand.Text(), prose(bodySize)))
			if _, reply := overA2A.read(); !bytes.Contains(reply, []byte("TASK_STATE_SUBMITTED")) {
				failf("an A2A send was refused: %.500s", reply)
			}
		}),
		s.latency("send from the web", func() {
			inBrowser.post("/threads", url.Values{"to": {recipient(0)}, "body": {prose(bodySize)}, "key": {rand.Text()}})
		}),
		s.screening("screening 1 KiB", bodySize), s.screening("screening 64 KiB", largestBody),
		p.waking())
	f.atMost(1, "send over the HTTP API", "send over MCP")
	f.atMost(1.5, "send over A2A", "send over MCP")
	f.atMost(1.5, "send from the web", "send over MCP")
	f.atMost(0.05, "screening 1 KiB", "send over MCP")
	f.atMost(largestBody/bodySize, "screening 64 KiB", "screening 1 KiB")
	if runs := f["send until parley wait exits"]; runs != nil {
		verdict(runs[len(runs)-1] < 100, "parley wait exits within 100 ms of a send")
	}
}

// screening runs in this process, since it cannot be turned off in the server to see the difference.
func (s *session) screening(name string, size int) workload {
	return s.timed(name, func() time.Duration {
		body, start := prose(size), time.Now()
		screen.Texts(body)
		screen.Credential(body)
		return time.Since(start)
	})
}

func (p *instance) waking() workload {
	const startUp = 200 * time.Millisecond
	writer := p.agent(sender(1))
	return p.timed("send until parley wait exits", func() time.Duration {
		wait := p.beside(recipient(1), "wait", "--timeout=1m")
		check(wait.Start())
		time.Sleep(startUp)
		start := time.Now()
		writer.post(to(recipient(1)), prose(bodySize))
		check(wait.Wait())
		return time.Since(start)
	})
}
