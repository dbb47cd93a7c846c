// Package logging writes the server's log, and keeps users' text and floods out of it.
package logging

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

// A warning or an error with the same message is written this many times in a window.
const (
	repeats = 5
	window  = time.Minute
)

// Settings are the operator's choices.
type Settings struct {
	LogFormat string     `help:"Format of the log on standard error: text or json." enum:"text,json" default:"text"`
	LogLevel  slog.Level `help:"The least that is logged: debug (each request), info, warn or error." default:"info"`
}

// Logger returns a logger that writes to out.
func (s Settings) Logger(out io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: s.LogLevel, ReplaceAttr: scrub}
	var handler slog.Handler = slog.NewTextHandler(out, options)
	if s.LogFormat == "json" {
		handler = slog.NewJSONHandler(out, options)
	}
	return slog.New(throttled{handler, &tally{counts: map[string]*count{}}})
}

// scrub cuts down the errors that quote their input.
func scrub(_ []string, attr slog.Attr) slog.Attr {
	err, ok := attr.Value.Any().(error)
	if !ok {
		return attr
	}
	text := err.Error()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		text = failed.Op + ": " + failed.Err.Error()
	}
	// Class 22 is bad data.
	if failed, ok := errors.AsType[*pgconn.PgError](err); ok && strings.HasPrefix(failed.Code, "22") {
		text = "PostgreSQL refused a value in " + failed.Routine + " (SQLSTATE " + failed.Code + ")"
	}
	// pgx prints an argument that it cannot encode.
	if before, _, found := strings.Cut(text, "unable to encode "); found {
		text = before + "unable to encode a value"
	}
	return slog.String(attr.Key, text)
}

type throttled struct {
	slog.Handler
	*tally
}

// tally is keyed by message. Messages are constants, so it stays small.
type tally struct {
	mu     sync.Mutex
	counts map[string]*count
}

type count struct {
	since time.Time
	seen  int
}

// note counts a record. The first of a new window learns how many were dropped from the last.
func (t *tally) note(record slog.Record) (write bool, dropped int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	c := t.counts[record.Message]
	if c == nil || record.Time.Sub(c.since) >= window {
		if c != nil {
			dropped = c.seen - repeats
		}
		c = &count{since: record.Time}
		t.counts[record.Message] = c
	}
	c.seen++
	return c.seen <= repeats, dropped
}

func (t throttled) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelWarn {
		write, dropped := t.note(record)
		if !write {
			return nil
		}
		if dropped > 0 {
			record.AddAttrs(slog.Int("repeats_dropped", dropped))
		}
	}
	return t.Handler.Handle(ctx, record)
}

func (t throttled) WithAttrs(attrs []slog.Attr) slog.Handler {
	return throttled{t.Handler.WithAttrs(attrs), t.tally}
}

func (t throttled) WithGroup(name string) slog.Handler {
	return throttled{t.Handler.WithGroup(name), t.tally}
}
