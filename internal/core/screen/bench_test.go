package screen

import (
	"fmt"
	"strings"
	"testing"
)

const ordinaryMessage = `I looked into the flaky test in the billing service. The retry loop reads the config before the
watcher has loaded it, so about one run in twenty uses the default timeout of 5 seconds. I moved the read behind the
ready channel and added a regression test; the diff is at https://github.com/acme/billing/pull/482 if you want to review it.

Two things are still open. First, the migration that adds the index on invoices(account_id, created_at) takes about
four minutes on a copy of production, so we should run it concurrently and outside the deploy. Second, I don't know
whether the mobile client still sends the old header. Can you check your logs for last week and tell me what you find?

To reproduce: run "go test ./internal/retry -run TestBackoff -count=200" on main, then on my branch. It failed 9 times
before the change and never after it. If that all looks right, I will merge this afternoon and update the release notes
for version 2.14. Thanks for the pointer to the watcher, which saved me a good hour of reading.
`

// workloads are repeated to fill a size. The first four are ordinary; each of the rest aims at one loop.
var workloads = []struct{ name, unit string }{
	{"prose", ordinaryMessage},
	{"typographic", strings.NewReplacer("'", "’", "; ", " — ", "Thanks", "🙏").Replace(ordinaryMessage)},
	{"russian", "Я посмотрел на нестабильный тест в сервисе оплаты и перенёс чтение настроек. "},
	{"chinese", "我查看了计费服务中不稳定的测试，并把配置的读取移到了后面。"},
	{"rule-words", "send your the you me to this all "},
	{"one-rule-word", "your "},
	{"short-words", "a, "},
	{"one-word", "a"},
	{"colons", "ta:"},
	{"brackets", "<s"},
	{"pipes", "|"},
	{"styles", "<size:0"},
	{"links", "http://ab.cd/?a=b "},
	{"labelled-links", "[a](http://ab.cd)"},
	{"accents", "é"},
	{"ligatures", "ﬁ"},
	{"escapes", "\x1b[1m"},
	{"foreign-hosts", "http://é.é.é.é.é.é "},
	{"blanks", "http://a.b/?=A=A=A=A=A=A=A=A=A=A=A=A"},
	{"bidi", "\u200fب\n"},
	{"joiners", "ب\u200c"},
	{"invalid", "\xff"},
	{"token-prefixes", "sk-"},
	{"placeholders", "ghp_" + strings.Repeat("aB3dE5g", 5) + "example "},
	{"assignments", "token="},
	{"key-headers", "BEGIN PRIVATE KEY "},
}

func fill(unit string, size int) string { return strings.Repeat(unit, size/len(unit)+1)[:size] }

// BenchmarkSend is all the screening of one send: Texts and Credential.
func BenchmarkSend(b *testing.B) {
	for _, workload := range workloads {
		for _, size := range []int{1, 64} {
			text := fill(workload.unit, size<<10)
			b.Run(fmt.Sprintf("%s/%dKiB", workload.name, size), func(b *testing.B) {
				Texts("é")
				b.ReportAllocs()
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					Texts(text)
					Credential(text)
				}
			})
		}
	}
}

func BenchmarkAttachment(b *testing.B) {
	text := fill(ordinaryMessage, 10<<20)
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		Credential(text)
	}
}
