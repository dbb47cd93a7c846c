package cursor_test

import (
	"testing"
	"time"

	"github.com/google/uuid"

	"parley/internal/input/cursor"
	"parley/internal/refusal"
)

const anID = "01942a5c-7b00-7000-8000-0123456789ab"

// A cursor belongs to one kind of list, is within the database's range, and survives being written again.
func FuzzTypedCursor(f *testing.F) {
	for _, seed := range []string{
		"p0", " P42\n", "p-1", "p9223372036854775808", anID, "1798761600000000_" + anID, "-1_" + anID, "9223372036854775807_" + anID, "_", "\xff",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, typed string) {
		kinds := 0
		accepted := func(err error) bool {
			if err == nil {
				kinds++
			} else if !refusal.Is(err, refusal.Invalid) {
				t.Fatalf("%q gives the fault %v", typed, err)
			}
			return err == nil
		}
		if position, err := cursor.ParsePosition(typed); accepted(err) {
			if again, err := cursor.ParsePosition(cursor.Position(position)); err != nil || again != position || position < 0 {
				t.Fatalf("%q is position %d, then %d, %v", typed, position, again, err)
			}
		}
		if at, id, err := cursor.ParseMoment(typed); accepted(err) {
			atAgain, idAgain, err := cursor.ParseMoment(cursor.Moment(at, id))
			if err != nil || !atAgain.Equal(at) || idAgain != id || at.Unix() < 0 || at.UTC().Year() > 9999 {
				t.Fatalf("%q is %v %v, then %v %v, %v", typed, at, id, atAgain, idAgain, err)
			}
		}
		if id, err := cursor.ParseID(typed); accepted(err) {
			if again, err := cursor.ParseID(id.String()); err != nil || again != id {
				t.Fatalf("%q is %v, then %v, %v", typed, id, again, err)
			}
		}
		if kinds > 1 && typed != "" {
			t.Fatalf("%q continues %d kinds of list", typed, kinds)
		}
	})
}

func TestWrittenCursorsReadBack(t *testing.T) {
	t.Parallel()
	at, id := time.UnixMicro(1798761600123456), uuid.MustParse(anID)
	if got, err := cursor.ParsePosition(cursor.Position(42)); err != nil || got != 42 {
		t.Errorf("position: %v, %v", got, err)
	}
	if gotAt, gotID, err := cursor.ParseMoment(cursor.Moment(at, id)); err != nil || !gotAt.Equal(at) || gotID != id {
		t.Errorf("moment: %v, %v, %v", gotAt, gotID, err)
	}
	if got, err := cursor.ParseID(anID); err != nil || got != id {
		t.Errorf("id: %v, %v", got, err)
	}
}
