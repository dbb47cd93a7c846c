package server_test

import (
	"net/http"
	"sync"
	"testing"

	"parley/internal/db"
	"parley/internal/testkit/apptest"
)

func TestBlockedQueriesDoNotFailTheReadinessProbe(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, "")
	holder, err := app.Store.Jobs.Begin(t.Context())
	apptest.Must(t, err)
	var blocked sync.WaitGroup
	defer blocked.Wait()
	defer func() { apptest.Must(t, holder.Rollback(t.Context())) }()
	_, err = holder.Exec(t.Context(), `SELECT pg_advisory_xact_lock(1)`)
	apptest.Must(t, err)
	connections := int(app.DB.Stat().MaxConns())
	for range connections {
		blocked.Go(func() {
			_, _ = db.Value[string](t.Context(), app.DB.Anonymous(), `SELECT pg_advisory_xact_lock(1)::text`)
		})
	}
	apptest.Until(t, "every connection is blocked", func() bool {
		return app.Count(`pg_locks WHERE NOT granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`) == connections
	})
	response, err := http.Get(app.Address + "/readyz")
	apptest.Must(t, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		t.Errorf("/readyz gave %d", response.StatusCode)
	}
}
