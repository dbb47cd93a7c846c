package ops_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"parley/internal/core/contact"
	"parley/internal/delivery/peer"
	"parley/internal/ops/operator"
	"parley/internal/testkit/apptest"
)

func TestARestoreKeepsTheSigningKeyAndLetsNoServerBackIn(t *testing.T) {
	w := startWithFiles(t)
	var hosts [3]string
	for i := range hosts {
		down := httptest.NewServer(http.NotFoundHandler())
		defer down.Close()
		hosts[i] = down.Listener.Addr().String()
		_, err := operator.SetPeer(t.Context(), w.Store.Jobs, "add", down.URL)
		must(t, err)
		w.write("@ana", "queued", "@max@"+hosts[i])
	}
	keys := func(w world) string { return w.Do(http.MethodGet, peer.KeysPath, nil).Body }
	dir, _ := w.backUp()
	first := keys(w)
	must(t, operator.ReplaceSigningKey(t.Context(), w.Store.Jobs))
	for i, act := range []string{"remove", "block"} {
		_, err := operator.SetPeer(t.Context(), w.Store.Jobs, act, hosts[i])
		must(t, err)
	}
	must(t, contact.SetBlock(t.Context(), w.As("@ana"), "@newer@"+hosts[2], true))
	w.untilLedgerIsWritten(dir)

	r := w.restore(dir, w.Store.Data)
	equal(t, "the key is the later one", keys(r) == keys(w) && keys(r) != first, true)
	equal(t, "which are let in", fmt.Sprint(column(t, r.Store.Jobs, `SELECT exchanges_with(h)::text FROM unnest($1::text[]) h`, hosts[:])), "[false false true]")
	equal(t, "the block", r.Count(`blocks WHERE is_stand_in(other_id)`), 1)
	apptest.Until(t, "only the listed server's mail is queued", func() bool { return r.Count(`peer_queue`) == 1 })
	equal(t, "failed", r.Count(`remote_states WHERE code = 'not_listed'`), 2)
}
