package message_test

import (
	"fmt"
	"slices"
	"testing"

	"parley/internal/core/message"
	"parley/internal/core/search"
)

func (a team) searchPage(reader, words string, q message.SearchQuery) (page message.Page) {
	a.t.Helper()
	var err error
	q.Words, err = search.ParseQuery(words)
	a.must(err)
	page, err = a.Relay.Search(a.t.Context(), a.As(reader), q)
	a.must(err)
	return page
}

func (a team) search(reader, words string) []message.Message {
	a.t.Helper()
	return a.searchPage(reader, words, message.SearchQuery{Size: message.Size{Messages: 100}}).Messages
}

func TestSearchFindsWholeWords(t *testing.T) {
	a := startTeam(t)
	sent := a.Send(coder, message.Draft{
		To: []string{reviewer}, Subject: "Résumé", Body: "明天的会议取消了. Is orders.total in v2.4.1 cents?",
		Uploads: []message.Upload{{Name: "quarterly.csv"}},
	})
	a.Send(reviewer, message.Draft{Thread: sent.Thread, Body: "Unrelated"})
	for _, words := range []string{"resume", "会议", "ORDERS.total", "v2.4.1", "cents résumé", `"cents" & (is) | !in`, "quarterly.csv"} {
		a.holds(a.search(reviewer, words), sent)
	}
	for _, words := range []string{"cen", "cents dollars", "议会", "v2.4.2", "cen*"} {
		a.holds(a.search(reviewer, words))
	}
	for reader, found := range map[string]int{ana: 1, coder: 1, ben: 1, helper: 0, cyd: 0, scout: 0} {
		if got := len(a.search(reader, "cents")); got != found {
			t.Errorf("%s finds %d", reader, got)
		}
	}

	// Even if the blind index matches everything, a result never lacks a word.
	a.SQL(`UPDATE message_keys SET signature = decode(repeat('ff', length(signature)), 'hex')`)
	a.holds(a.search(reviewer, "cents"), sent)
}

func TestSearchPagesAcrossDirectMailAndProjects(t *testing.T) {
	a := startTeam(t)
	var sent []message.Receipt
	for i := range 7 {
		draft := message.Draft{To: []string{coder}, Body: fmt.Sprint("walrus ", i)}
		if i%2 == 0 {
			draft.To, draft.Project = nil, "home"
		}
		sent = slices.Insert(sent, 0, a.Send(ana, draft))
	}
	var found []message.Message
	for q, more := (message.SearchQuery{Size: message.Size{Messages: 2}}), true; more; {
		page := a.searchPage(coder, "walrus", q)
		found, q.After, more = append(found, page.Messages...), page.Cursor, page.More
	}
	a.holds(found, sent...)
	for _, one := range sent[2:4] { // a post, and a direct message
		a.holds(a.searchPage(coder, "walrus", message.SearchQuery{Thread: one.Thread, Size: message.Size{Messages: 5}}).Messages, one)
	}
}

func TestAMovedCiphertextDoesNotOpen(t *testing.T) {
	a := startTeam(t)
	draft := message.Draft{To: []string{reviewer}, Subject: "Subject", Body: "Body", Uploads: []message.Upload{{Name: "a", Data: []byte("a")}, {Name: "b", Data: []byte("b")}}}
	source := a.Send(coder, draft)
	for what, moves := range map[string][]string{
		"to another field": {`UPDATE messages SET sealed_body = sealed_subject WHERE id = $1 AND id <> $2`},
		"to another row":   {`UPDATE messages SET sealed_body = (SELECT sealed_body FROM messages WHERE id = $2) WHERE id = $1`},
		"with its key": {
			`UPDATE messages SET (sealed_body, sealed_subject, sealed_files) = (SELECT sealed_body, NULL::bytea, NULL::bytea FROM messages WHERE id = $2) WHERE id = $1`,
			`UPDATE message_keys k SET wrapped = (SELECT wrapped FROM message_keys WHERE message_id = $2 AND vault_id = k.vault_id) WHERE message_id = $1`,
		},
		"to another account": {`UPDATE message_keys k SET wrapped = (SELECT wrapped FROM message_keys WHERE message_id = $1 AND vault_id <> k.vault_id)
			WHERE message_id = $1 AND message_id <> $2`},
		"to another attachment": {`UPDATE file_chunks c SET sealed = (SELECT sealed FROM file_chunks JOIN attachments USING (file_id) WHERE message_id = $1 AND file_id <> c.file_id)
			FROM attachments a WHERE a.file_id = c.file_id AND message_id = $1 AND message_id <> $2`},
	} {
		target := a.get(reviewer, a.Send(coder, draft).ID)
		a.Download(reviewer, target.Files[0].ID)
		for _, move := range moves {
			a.SQL(move, target.ID, source.ID)
		}
		if _, err := a.TryDownload(reviewer, target.Files[0].ID); err == nil {
			t.Errorf("a ciphertext moved %s opened", what)
		}
	}
}
