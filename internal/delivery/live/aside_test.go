package live_test

import (
	"strings"
	"testing"

	"parley/internal/delivery/live"
)

func TestAsidePassesAPanicToItsCaller(t *testing.T) {
	defer func() {
		if report, _ := recover().(string); !strings.HasPrefix(report, "broken") {
			t.Errorf("the caller recovered %q", report)
		}
	}()
	live.Aside(func() { panic("broken") })
}
