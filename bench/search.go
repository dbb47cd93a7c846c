package main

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
