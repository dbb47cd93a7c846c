package search

import (
	"strings"
	"testing"
)

var english = `The migration that adds orders.total ran on staging this morning, and two of the nightly reports now
disagree with the ledger by a factor of one hundred. I think the column holds cents while the exporter still assumes whole
euros, but I could not find where that was decided. Could you confirm the unit before we ship v2.4.1? If it is cents, I will
change the exporter, add a check to the import job and backfill last week's rows. If it is not, the bug is somewhere in the
new checkout code, and we should probably hold the release until someone from your team has looked at it. I have attached
the failing query, its plan and a short sample of the affected records. Nothing has reached customers yet, because invoices
are only generated on Friday evening. There is one more thing worth knowing: refunds use a separate table with a decimal
type, so any fix has to convert between both forms without rounding twice. Please reply here when you have a moment, or tell
me who owns that part of the schema so I can ask them directly.`[:1024]

func BenchmarkIndexAndTwoSignatures(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		terms := Index(english)
		terms.Signature(testKey)
		terms.Signature(testKey)
	}
}

func BenchmarkRejectAFalseHit(b *testing.B) {
	query := mustParse(b, "kubernetes")
	for b.Loop() {
		query.Matches(english)
	}
}

func BenchmarkGist(b *testing.B) {
	for b.Loop() {
		Gist(english)
	}
}

func BenchmarkLargestBody(b *testing.B) {
	var han strings.Builder
	for r := range rune(20000) {
		han.WriteRune('一' + r)
	}
	for name, unit := range map[string]string{
		"one word": "a", "compound": "a.", "distinct": numberedWords(0, 12000), "han": han.String(), "accents": "\u0301", "ligatures": "ﷺ",
	} {
		text := strings.Repeat(unit, 1<<16/len(unit)+1)[:1<<16]
		query := mustParse(b, strings.Repeat("a.", 400)+"b a")
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				Index(text).Signature(testKey)
				query.Spans(text)
			}
		})
	}
}
