package db_test

import (
	"testing"

	"parley/internal/db"
	"parley/internal/testkit/apptest"
)

func TestPoolsKeepTheirStatedSizes(t *testing.T) {
	t.Parallel()
	url := apptest.NewStore(t).AdminURL + "&pool_max_conns=100"
	serving, err := db.Open(t.Context(), url, db.Limits{})
	apptest.Must(t, err)
	defer serving.Close()
	jobs, err := db.OpenJobs(t.Context(), url)
	apptest.Must(t, err)
	defer jobs.Close()
	if serving, jobs := serving.Stat().MaxConns(), jobs.Stat().MaxConns(); serving != 100 || jobs != 4 {
		t.Errorf("with pool_max_conns=100, the serving pool has %d connections and that of jobs %d", serving, jobs)
	}
}
