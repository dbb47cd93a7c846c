package signin

import (
	"cmp"
	"context"
	"strings"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
)

const (
	deviceField = "browser"
	// ListedSessions is the most that Sessions returns.
	ListedSessions = 50
)

// Session is a browser in which a person is signed in.
type Session struct {
	ID                  int64
	Device              string
	Current             bool
	CreatedAt, LastUsed time.Time
}

// Sessions lists the caller's own, and then those used most lately.
func Sessions(ctx context.Context, me *caller.Caller) ([]Session, error) {
	rows, err := db.Rows[struct {
		ID                  int64
		Device              []byte
		CreatedAt, LastUsed time.Time
	}](ctx, me.DB, `
		SELECT id, sealed_harness, created_at, coalesce(last_used_at, created_at) AS used FROM credentials
		WHERE party_id = $1 AND revoked_at IS NULL AND expires_at > now() ORDER BY id = $2 DESC, used DESC LIMIT $3`,
		me.Account, me.Connection, ListedSessions)
	if err != nil {
		return nil, err
	}
	sessions := make([]Session, len(rows))
	for i, row := range rows {
		device, err := me.OpenText(me.Account, deviceField, row.Device)
		if err != nil {
			return nil, err
		}
		sessions[i] = Session{row.ID, cmp.Or(device, Device("")), row.ID == me.Connection, row.CreatedAt, row.LastUsed}
	}
	return sessions, nil
}

// EndSession signs one of the caller's other browsers out.
func EndSession(ctx context.Context, me *caller.Caller, id int64) error {
	return me.DB.Call(ctx, nil, "end_browser_sessions($1)", id)
}

// EndOtherSessions signs them all out.
func EndOtherSessions(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "end_browser_sessions(NULL)")
}

// DescribeSession notes which browser the caller's session is in.
func DescribeSession(ctx context.Context, me *caller.Caller, userAgent string) error {
	return me.DB.Call(ctx, nil, "describe_browser($1)", me.SealText(me.Account, deviceField, Device(userAgent)))
}

// Browsers and systems claim to be their forebears too, so the first mark that is found wins.
var (
	browserMarks = [][2]string{{"Edg", "Edge"}, {"OPR/", "Opera"}, {"Firefox/", "Firefox"}, {"FxiOS/", "Firefox"}, {"Chrome/", "Chrome"}, {"CriOS/", "Chrome"}, {"Safari/", "Safari"}}
	systemMarks  = [][2]string{{"iPhone", "iPhone"}, {"iPad", "iPad"}, {"Android", "Android"}, {"CrOS", "ChromeOS"}, {"Windows", "Windows"}, {"Macintosh", "macOS"}, {"Linux", "Linux"}}
)

// Device words a User-Agent header, such as "Firefox on Linux".
func Device(userAgent string) string {
	find := func(marks [][2]string) string {
		for _, mark := range marks {
			if strings.Contains(userAgent, mark[0]) {
				return mark[1]
			}
		}
		return ""
	}
	return strings.TrimSuffix(cmp.Or(find(browserMarks), "A browser")+" on "+find(systemMarks), " on ")
}
