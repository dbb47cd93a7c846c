package search

import (
	"strconv"
	"strings"

	"github.com/google/uuid"
)

// The first probes are spelled out in the SQL, since they reject nearly every row.
const (
	inlineProbes             = 8
	inlineFirstVersionProbes = 2
)

// query gives the SQL for one vault's candidates in the next round.
func (c *Candidates) query(h haystack, a advice) (sql string, args []any) {
	args = []any{c.me.Party, c.me.Account}
	arg := func(value any) string {
		args = append(args, value)
		return "$" + strconv.Itoa(len(args))
	}
	vault, before, limit := arg(h.vault), arg(c.before), arg(c.wanted)
	inScope := `$1::bigint IS NOT NULL AND $2::bigint IS NOT NULL` // which gives them types if nothing else does
	for _, condition := range c.scope.Where {
		inScope += ` AND ` + condition(arg)
	}
	isCandidate := signatureMatches(h, arg) + ` AND EXISTS (SELECT FROM messages m WHERE m.id = k.message_id AND ` + inScope + ` OFFSET 0)`
	if c.scope.Among != nil {
		sql = `
			SELECT among.id FROM (SELECT * FROM (` + c.scope.Among(arg) + `) listed(id) WHERE id < ` + before + ` ORDER BY id DESC OFFSET 0) among,
			LATERAL (SELECT FROM message_keys k WHERE k.vault_id = ` + vault + ` AND k.message_id = among.id AND ` + isCandidate + ` OFFSET 0) matched
			ORDER BY among.id DESC LIMIT ` + limit
		return sql, args
	}
	var afters, lasts []uuid.UUID
	for _, span := range Around(a.misses[h.vault]) {
		afters, lasts = append(afters, span.After), append(lasts, span.Last)
	}
	sql = `
		SELECT unnest(ARRAY(
			SELECT k.message_id FROM message_keys k
			WHERE k.vault_id = ` + vault + ` AND k.message_id > span.after AND k.message_id <= span.last
			AND k.message_id < ` + before + ` AND k.message_id >= ` + arg(a.floor) + ` AND ` + isCandidate + `
			ORDER BY k.message_id DESC LIMIT ` + limit + `))
		FROM unnest(` + arg(afters) + `::uuid[], ` + arg(lasts) + `::uuid[]) WITH ORDINALITY span(after, last, n) ORDER BY span.n LIMIT ` + limit
	return sql, args
}

// signatureMatches tests key k. A signature too large for the index has left only its version there.
// Joining it to an empty string fetches it once, and not for each probe.
func signatureMatches(h haystack, arg func(any) string) string {
	if len(h.probes) == 0 {
		return `true`
	}
	return `CASE
		WHEN length(k.signature) = 1 THEN EXISTS (
			SELECT FROM (SELECT large_signature || ''::bytea AS signature FROM message_keys
			             WHERE vault_id = k.vault_id AND message_id = k.message_id OFFSET 0) large
			WHERE ` + probesSet(`large.signature`, 1, h.probes, 0, arg) + ` OFFSET 0)
		WHEN length(k.signature) % ` + strconv.Itoa(signatureStep) + ` = 1 THEN ` + probesSet(`k.signature`, 1, h.probes, inlineProbes, arg) + `
		ELSE ` + probesSet(`k.signature`, 0, h.firstVersionProbes, inlineFirstVersionProbes, arg) + ` END`
}

func probesSet(signature string, versionBytes int, probes []int32, inline int, arg func(any) string) string {
	bit := func(probe string) string {
		return `get_bit(` + signature + `, ` + probe + ` % (length(` + signature + `) * 8 - ` + strconv.Itoa(8*versionBytes) + `))`
	}
	var sql strings.Builder
	for _, probe := range probes[:inline] {
		sql.WriteString(bit(arg(probe)+`::integer`) + ` = 1 AND `)
	}
	return sql.String() + `NOT EXISTS (SELECT FROM unnest(` + arg(probes[inline:]) + `::integer[]) probe WHERE ` + bit(`probe`) + ` = 0 OFFSET 0)`
}
