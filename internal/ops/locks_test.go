package ops_test

import (
	"testing"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/ops/indexing"
	"parley/internal/ops/purge"
	"parley/internal/testkit/apptest"
)

// A removal that waits for one lock holds none that an approval or a send takes after it.
func TestRemovingMailLocksInTheWritersOrder(t *testing.T) {
	t.Parallel()
	const (
		firstPack  = `signature_packs WHERE id = (SELECT min(id) FROM signature_packs)`
		laterPacks = `signature_packs WHERE id > (SELECT min(id) FROM signature_packs)`
	)
	for _, c := range []struct {
		name, held, free string
		trash            bool
	}{
		{"the purge's packs", firstPack, laterPacks, false},
		{"the purge's meters", "meters", "signature_packs", false},
		{"the purge's mailboxes", "mailboxes", "signature_packs", false},
		{"the trash's packs", firstPack, laterPacks, true},
		{"the trash's meters", "meters", "signature_packs", true},
	} {
		t.Run(c.name, func(t *testing.T) {
			w := start(t)
			ctx, ana := t.Context(), w.As("@ana")
			first := w.Send("@ana", message.Draft{To: []string{"@ana/coder"}, Body: "first", Uploads: notes})
			w.Send("@ana", message.Draft{Thread: first.Thread, Body: "second"})
			must(t, agent.SaveGrant(ctx, w.As("@cyd"), "@cyd/scout", agent.Grant{Kind: "person", Person: "@ana"}, nil))
			task := w.Send("@cyd/scout", message.Draft{To: []string{"@ana/coder"}, Body: "request", TaskState: message.Submitted})
			must(t, indexing.Pack(ctx, w.Store.Jobs, ana.Account, 1))
			// The pack over the first message is made again, and so has the highest id.
			w.SQL(`DELETE FROM ` + firstPack)
			must(t, indexing.Pack(ctx, w.Store.Jobs, ana.Account, 1))
			equal(t, "packs", w.Count(`signature_packs`), 3)
			remove := func() error { return message.EmptyTrash(ctx, ana) }
			if c.trash {
				must(t, message.Shelve(ctx, ana, first.Thread, "trash"))
			} else {
				w.pass(181 * day)
				w.SQL(`UPDATE copies SET delivered_at = now() WHERE message_id = $1 AND outgoing`, task.ID)
				remove = func() error { _, err := purge.Run(ctx, w.Store.Jobs); return err }
			}

			writer, err := w.Store.Jobs.Begin(ctx)
			must(t, err)
			defer func() { _ = writer.Rollback(ctx) }()
			_, err = writer.Exec(ctx, `SELECT FROM `+c.held+` FOR UPDATE`)
			must(t, err)
			removed := make(chan error, 1)
			go func() { removed <- remove() }()
			apptest.Until(t, "the removal waits", func() bool {
				return w.Count(`pg_locks JOIN pg_stat_activity USING (pid) WHERE NOT granted AND datname = current_database()`) > 0
			})
			_, err = writer.Exec(ctx, `SELECT FROM `+c.free+` FOR UPDATE NOWAIT`)
			must(t, err)
			must(t, writer.Commit(ctx))
			must(t, <-removed)
		})
	}
}
