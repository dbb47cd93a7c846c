package logging_test

import (
	"fmt"
	"io"
	"log/slog"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"parley/internal/ops/logging"
)

func TestErrorsThatQuoteTheirInputAreCutDown(t *testing.T) {
	for says, err := range map[string]error{
		"Post: EOF":        &url.Error{Op: "Post", URL: "https://hooks.example/?token=private", Err: io.EOF},
		"22P02":            &pgconn.PgError{Code: "22P02", Message: `invalid input syntax for type uuid: "private"`},
		"unable to encode": fmt.Errorf(`failed to encode args[0]: unable to encode %q into binary format`, "private"),
	} {
		var out strings.Builder
		logging.Settings{}.Logger(&out).Error("failed", "error", fmt.Errorf("sending: %w", err))
		if strings.Contains(out.String(), "private") || !strings.Contains(out.String(), says) {
			t.Errorf("logged %s", &out)
		}
	}
}

func TestRepeatsAreDroppedAndCounted(t *testing.T) {
	var out strings.Builder
	handler, start := logging.Settings{LogFormat: "json"}.Logger(&out).Handler(), time.Now()
	for second := range 61 {
		_ = handler.Handle(t.Context(), slog.NewRecord(start.Add(time.Duration(second)*time.Second), slog.LevelError, "again", 0))
	}
	if strings.Count(out.String(), "\n") != 6 || !strings.Contains(out.String(), `"repeats_dropped":55`) {
		t.Errorf("logged:\n%s", &out)
	}
}
