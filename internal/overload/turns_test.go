package overload_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"parley/internal/overload"
)

func TestBulkWorkRestsOnlyWhileOthersWaitAndNeverBlocksThemForLong(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		turns, start := overload.NewTurns(1), time.Now()
		take := func(lasts time.Duration) (began time.Duration) {
			_ = turns.Take(t.Context(), func() error {
				began = time.Since(start)
				time.Sleep(lasts)
				return nil
			})
			return began
		}
		const ms = time.Millisecond
		if take(10 * ms); take(0) != 10*ms {
			t.Error("lone work was made to rest")
		}
		for lasts, want := range map[time.Duration]time.Duration{10 * ms: 20 * ms, time.Minute: time.Second} {
			start = time.Now()
			go take(lasts)
			synctest.Wait()
			gone, cancel := context.WithCancel(t.Context())
			if cancel(); !errors.Is(turns.Take(gone, nil), context.Canceled) {
				t.Error("a caller who left still waited")
			}
			if began := take(0); began != want {
				t.Errorf("behind work of %s, a turn began after %s, want %s", lasts, began, want)
			}
			time.Sleep(time.Hour)
		}
	})
}
