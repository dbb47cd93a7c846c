package apptest

import (
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/auth/secret"
	"parley/internal/core/message"
)

// Cookie is the value of a browser session of this person's.
func (a *App) Cookie(person string) string {
	a.t.Helper()
	if cookie, ok := a.cookies.Load(person); ok {
		return cookie.(string)
	}
	cookie := secret.New(secret.Browser)
	a.SQL(`SELECT add_credential((party_at($1)).id, $2, $3)`, person, secret.Proof(cookie), secret.Prefix(cookie))
	a.cookies.Store(person, cookie)
	return cookie
}

// As returns a person or an agent of the cast, signed in under the serving role.
func (a *App) As(address string) (me *caller.Caller) {
	a.t.Helper()
	var err error
	if strings.Contains(address, "/") {
		me, err = a.Gate.Agent(a.t.Context(), a.Tokens[address], caller.MCP)
	} else {
		me, err = a.Gate.Person(a.t.Context(), a.Cookie(address))
	}
	Must(a.t, err)
	return me
}

// session splits "@ana/coder#api" into its caller and its session's number. A person has none.
func (a *App) session(voice string) (*caller.Caller, int32) {
	a.t.Helper()
	address, name, _ := strings.Cut(voice, "#")
	me := a.As(address)
	if !me.IsAgent() {
		return me, 0
	}
	number, err := a.Sessions.Open(a.t.Context(), me, name)
	Must(a.t, err)
	return me, number
}

// TrySend sends as a person, an agent, or a session such as "@ana/coder#api".
func (a *App) TrySend(voice string, draft message.Draft) (message.Receipt, error) {
	a.t.Helper()
	me, session := a.session(voice)
	draft.Session = session
	return a.Relay.Send(a.t.Context(), me, draft)
}

// Send is TrySend for a message that must not be refused.
func (a *App) Send(voice string, draft message.Draft) message.Receipt {
	a.t.Helper()
	receipt, err := a.TrySend(voice, draft)
	Must(a.t, err)
	return receipt
}

// Inbox returns up to 100 of a voice's unread messages.
func (a *App) Inbox(voice string) []message.Message {
	a.t.Helper()
	me, session := a.session(voice)
	page, err := a.Relay.Inbox(a.t.Context(), me, message.InboxQuery{Folder: "inbox", Session: session, Size: message.Size{Messages: 100}})
	Must(a.t, err)
	return page.Messages
}

// UntilWaiting returns once an agent has a long poll open on this node, or a person a live page.
func (a *App) UntilWaiting(address string) {
	a.t.Helper()
	party := a.As(address).Party
	Until(a.t, address+" waits", func() bool { return a.Hub.Watching(party) > 0 })
}

// SQL runs a statement that sees every row, for arranging what no user can, such as the passing of time.
func (a *App) SQL(sql string, args ...any) {
	a.t.Helper()
	_, err := a.Store.Jobs.Exec(a.t.Context(), sql, args...)
	Must(a.t, err)
}

// Count counts all the rows of a FROM clause, whoever they belong to.
func (a *App) Count(from string, args ...any) (count int) {
	a.t.Helper()
	Must(a.t, a.Store.Jobs.QueryRow(a.t.Context(), "SELECT count(*) FROM "+from, args...).Scan(&count))
	return count
}
