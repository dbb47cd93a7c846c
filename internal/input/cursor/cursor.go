// Package cursor writes and reads the places at which lists continue. An empty cursor is the start.
package cursor

import (
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"parley/internal/refusal"
)

const positionPrefix = "p"

var (
	endOfTime = time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)

	errForeign = refusal.New(refusal.Invalid, `"after" is not a cursor from this list.`).
			Then("Pass the cursor of the previous result unchanged, or leave it out to start again.")
)

// Position is the cursor of a folder, which counts up.
func Position(position int64) string { return positionPrefix + strconv.FormatInt(position, 10) }

// ParsePosition reads what Position wrote.
func ParsePosition(cursor string) (int64, error) {
	if cursor == "" {
		return 0, nil
	}
	digits, ok := strings.CutPrefix(strings.ToLower(strings.TrimSpace(cursor)), positionPrefix)
	position, err := strconv.ParseInt(digits, 10, 64)
	if !ok || err != nil || position < 0 {
		return 0, errForeign
	}
	return position, nil
}

// Moment is the cursor of a list that goes back in time. The id orders the items of one instant.
func Moment(at time.Time, id uuid.UUID) string {
	return strconv.FormatInt(at.UnixMicro(), 10) + "_" + id.String()
}

// ParseMoment reads what Moment wrote.
func ParseMoment(cursor string) (time.Time, uuid.UUID, error) {
	if cursor == "" {
		return endOfTime, uuid.Max, nil
	}
	digits, idText, _ := strings.Cut(strings.TrimSpace(cursor), "_")
	micros, timeErr := strconv.ParseInt(digits, 10, 64)
	id, idErr := uuid.Parse(idText)
	if timeErr != nil || idErr != nil || micros < 0 || micros > endOfTime.UnixMicro() {
		return time.Time{}, uuid.Nil, errForeign
	}
	return time.UnixMicro(micros), id, nil
}

// ParseID reads the cursor of a list that goes down by id, which is the last id shown.
func ParseID(cursor string) (uuid.UUID, error) {
	if cursor == "" {
		return uuid.Max, nil
	}
	id, err := uuid.Parse(strings.TrimSpace(cursor))
	if err != nil {
		return uuid.Nil, errForeign
	}
	return id, nil
}
