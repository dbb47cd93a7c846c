package ops_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"parley/internal/core/agent"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/owner/admin"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

// choices gives every row of every table of owners' choices.
func (w world) choices() string {
	var rows []string
	for _, table := range strings.Fields(`parties contacts contact_requests blocks grants rules agent_cards projects project_members seats
		project_rules former_names invites
		webhooks push_devices notice_services task_pushes`) {
		rows = append(rows, column(w.t, w.Store.Jobs, `SELECT $1 || r::text FROM `+table+` r ORDER BY 1`, table)...)
	}
	return strings.Join(rows, "\n")
}

func TestARestoreUndoesNoDecisionThatTookAccessAway(t *testing.T) {
	w := startWithFiles(t)
	ctx, ana, ben, cyd := t.Context(), w.As("@ana"), w.As("@ben"), w.As("@cyd")
	must(t, project.Invite(ctx, ben, "ben/launch", "@cyd"))
	must(t, project.Answer(ctx, cyd, "ben/launch", true))
	for _, seat := range []string{"@ben/reviewer", "@cyd/scout"} {
		must(t, project.SaveSeat(ctx, w.As(strings.Split(seat, "/")[0]), "ben/launch", project.Seat{Agent: seat, Role: "speak"}, nil))
	}
	post := w.Send("@ben", message.Draft{Project: "ben/launch", Body: "plans for @ana/coder and @cyd/scout"})
	request := w.write("@cyd", "request", "@ana/coder")
	task := w.Send("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Body: "task", TaskState: message.Submitted})
	blocked := w.Send("@cyd", message.Draft{To: []string{"@ana/coder"}, Body: "blocked", TaskState: message.Submitted})
	must(t, message.AnswerRequest(ctx, ana, blocked.ID, "once", false))
	must(t, agent.SetCard(ctx, ana, "@ana/coder", "Knows the secret plans", ""))
	w.SQL(`INSERT INTO task_pushes (task_id, party_id, credential_id, name_hash, sealed) VALUES ($1, $2, $3, '', '')`,
		task.ID, w.As("@ana/coder").Party, w.As("@ana/coder").Connection)
	w.SQL(`INSERT INTO webhooks (agent_id, account_id, credential_id, session, url_hash, sealed, position, expires_at)
		SELECT party_id, account_id, id, 1, '', '', 0, 'infinity' FROM credentials WHERE id = $1`, w.As("@ana/coder").Connection)
	w.SQL(`INSERT INTO push_devices VALUES ($1, $2, '', '{}')`, ana.Connection, ana.Account)
	must(t, ana.DB.Call(ctx, nil, `set_notice_service('slack', 'sealed')`))
	must(t, project.GrantSpeakers(ctx, ben, "ben/launch"))
	must(t, project.SetRule(ctx, cyd, "ben/launch", "always"))
	side, err := project.Create(ctx, ana, "side")
	must(t, err)
	must(t, project.Invite(ctx, ana, side, "@ben"))
	must(t, project.Answer(ctx, ben, side, true))
	must(t, project.SetRule(ctx, ben, side, "always"))
	_, err = admin.MintInvite(ctx, ana, side, "For someone")
	must(t, err)
	w.confirm("@ana")
	must(t, admin.SetAdmin(ctx, ana, "@ben", true))
	dir, _ := w.backUp()
	w.untilLedgerIsWritten(dir) // so that the rest are changes to a ledger that the server holds

	must(t, project.Remove(ctx, ben, "ben/launch", "@ana"))
	must(t, project.SetRule(ctx, cyd, "ben/launch", "ask"))
	_, err = project.HandOver(ctx, ana, side, "@ben")
	must(t, err)
	must(t, project.Close(ctx, ben, side))
	must(t, admin.SetAdmin(ctx, ben, "@ana", false))
	must(t, project.RemoveSeat(ctx, cyd, "ben/launch", "@cyd/scout"))
	must(t, project.SaveSeat(ctx, ben, "ben/launch", project.Seat{Agent: "@ben/reviewer", Role: "listen"}, nil))
	must(t, contact.SetBlock(ctx, ana, "@cyd", true))
	must(t, contact.Remove(ctx, ben, "@cyd"))
	must(t, contact.SetRule(ctx, ben, "@ana/drafter", "never"))
	must(t, contact.SetRule(ctx, ana, "@ben", ""))
	must(t, agent.RemoveGrant(ctx, ben, "@ben/reviewer", fmt.Sprint(ana.Account)))
	must(t, agent.SaveGrant(ctx, ana, "@ana/coder", agent.Grant{Kind: "person", Person: "@ben", Review: true}, nil))
	must(t, agent.SetPolicy(ctx, cyd, "@cyd/scout", "closed"))
	must(t, agent.SetCard(ctx, ana, "@ana/coder", "", ""))
	unseated, err := agent.Create(ctx, ana, "new", "contacts")
	must(t, err)
	must(t, project.RemoveSeat(ctx, ana, "ana/home", unseated))
	_, err = project.Create(ctx, cyd, "later")
	must(t, err)
	w.SQL(`DELETE FROM task_pushes; DELETE FROM webhooks; DELETE FROM push_devices`)
	must(t, ana.DB.Call(ctx, nil, `set_notice_service('slack', NULL)`))
	w.untilLedgerIsWritten(dir)
	r := w.restore(dir, w.Store.Data)

	equal(t, "the choices", r.choices(), w.choices())
	equal(t, "the former admin's page", r.Get("@ana", "/admin").Status, http.StatusNotFound)
	_, err = r.TrySend("@ana", message.Draft{Project: side, Body: "closed"})
	apptest.Refused(t, err, "listen_only")
	next := r.Send("@ben", message.Draft{Project: "ben/launch", Body: "plans again, @ana/coder and @cyd/scout"})
	for _, reader := range []string{"@ana", "@ana/coder", "@cyd/scout"} {
		equal(t, reader+" reads", r.read(reader, post.Thread)+r.read(reader, next.Thread)+r.find(reader, "plans"), "")
	}
	equal(t, "a member reads", r.read("@cyd", post.Thread), "plans for @ana/coder and @cyd/scout")
	equal(t, "her keys to the project", r.Count(`project_members JOIN projects ON id = project_id WHERE name = 'ben/launch' AND account_id = $1`, ana.Account), 0)
	equal(t, "copies of the post that outlive a seat", r.Count(`copies WHERE message_id = $1 AND NOT outgoing`, post.ID), 0)
	equal(t, "requests from someone blocked", r.Count(`copies WHERE message_id = $1 AND folder = 'requests'`, request.ID), 0)
	equal(t, "open tasks of someone blocked", r.Count(`tasks WHERE id = $1 AND is_open`, blocked.ID), 0)
	equal(t, "mailboxes that call a webhook", r.Count(`mailboxes WHERE has_webhook`), 0)
	_, err = r.TrySend("@ben/reviewer", message.Draft{To: []string{"@ana"}, Body: "ungranted"})
	apptest.Refused(t, err, refusal.NoGrant)
	equal(t, "reviewed mail", r.read("@ben", r.write("@ana/coder", "held", "@ben").Thread), "")
	r.Send("@cyd", message.Draft{Project: "cyd/later", Body: "A project made since works"})
	for _, person := range []string{"@ana", "@ben", "@cyd"} {
		says(t, r.page(person, "/"), "restored from a backup of "+w.timeOf(dir).UTC().Format("2 January 2006, 15:04 UTC"))
	}
}

func TestARestoreEmptiesTheTrashAgainAndNoMore(t *testing.T) {
	w := startWithFiles(t)
	empty := func(sent ...message.Receipt) {
		for _, one := range sent {
			must(t, message.Shelve(t.Context(), w.As("@ana"), one.Thread, "trash"))
		}
		must(t, message.EmptyTrash(t.Context(), w.As("@ana")))
	}
	shared, private := w.write("@ben", "shared", "@ana", "@ana/coder"), w.write("@ana", "private", "@ana/coder")
	revived, twice := w.write("@ben", "early", "@ana"), w.write("@ben", "early", "@ana")
	empty(revived, twice)
	w.Send("@ben", message.Draft{Thread: revived.Thread, Body: "kept"})
	w.Send("@ben", message.Draft{Thread: twice.Thread, Body: "again"})
	dir, _ := w.backUp()
	empty(shared, private, twice)
	w.untilLedgerIsWritten(dir)

	r := w.restore(dir, w.Store.Data)
	for _, reader := range []string{"@ana", "@ana/coder"} {
		equal(t, reader, r.read(reader, shared.Thread)+r.read(reader, twice.Thread)+r.find(reader, "shared"), "")
	}
	equal(t, "her keys", r.Count(`message_keys WHERE message_id = $1 AND vault_id = $2`, shared.ID, r.As("@ana").Account), 0)
	equal(t, "tables with what nobody else held", fmt.Sprint(r.tablesWith(private.ID, private.Thread)), "[]")
	equal(t, "his copy", r.read("@ben", shared.Thread), "shared")
	equal(t, "what came after she emptied it", r.read("@ana", revived.Thread), "kept")
}
