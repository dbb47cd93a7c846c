package alert

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/delivery/live"
	"parley/internal/delivery/outbox"
	"parley/internal/jsonio"
)

// The kinds of the outbox's rows for a service. A test has its own, so that it waits behind no notice.
const (
	ServiceKind     = "service"
	ServiceTestKind = "service_test"
)

// ServiceSender tells a service of what it has not heard of, or sends it a test, and notes what came of that.
func (c *Channels) ServiceSender(gate *caller.Gate, hub *live.Hub) outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		var (
			kind   string
			news   *due
			sealed []byte
		)
		isTest := notice.Kind == ServiceTestKind
		row := notice.DB.QueryRow(ctx, `
			SELECT s.kind, CASE WHEN NOT $3 AND suspended_since(s.account_id) IS NULL THEN due_alert($2, s.id, s.account_id, s.told, s.alerted_at) END,
			       s.sealed, v.account_id, v.key_version, v.wrapped
			FROM notice_services s JOIN vaults v USING (account_id) WHERE s.id = $1`, notice.Target, ServiceKind, isTest)
		vault, err := gate.ScanVault(row, &kind, &news, &sealed)
		if vault == nil || news == nil && !isTest {
			return err
		}
		endpoint, err := openEndpoint(vault, kind, sealed)
		if err != nil {
			return err
		}
		text, path := "This is a test of your notices from Parley", "/settings#notifications"
		if !isTest {
			text = news.headline() + " in Parley"
			path, _, _ = strings.Cut(news.Path, "#") // a card's id can hold a name, and a service reads all that it is sent
		}
		failure := c.post(ctx, kind, endpoint, text, c.URL.String()+path)
		err = noteTried(ctx, notice, news, failure)
		hub.Publish([]int64{vault.ID})
		if isTest { // its owner is watching, and can press the button again
			return err
		}
		return errors.Join(failure, err)
	}
}

func (c *Channels) post(ctx context.Context, kind string, endpoint Endpoint, text, link string) (err error) {
	body, header := []byte(text), http.Header{"Content-Type": {"text/plain; charset=utf-8"}, "Title": {"Parley"}, "Click": {link}}
	if kind == Slack {
		header = http.Header{"Content-Type": {"application/json"}}
		if body, err = json.Marshal(map[string]any{"text": text + ": " + link, "unfurl_links": false}, jsonio.Stable); err != nil {
			return err
		}
	} else if endpoint.Token != "" {
		header.Set("Authorization", "Bearer "+endpoint.Token)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint.URL, bytes.NewReader(body))
	if err != nil {
		return outbox.ErrPermanent // the error would repeat the URL
	}
	request.Header = header
	return outbox.Post(c.Client, request)
}

// noteTried stores what came of a test, or of news. A service that turned news down for good has not
// heard it, but is not asked again any sooner than one that took it.
func noteTried(ctx context.Context, notice outbox.Notice, news *due, failure error) error {
	var told []int64
	var why *string
	if failure != nil {
		why = new(strings.TrimSuffix(strings.TrimPrefix(failure.Error(), outbox.ErrPermanent.Error()+": "), "."))
	} else if news != nil {
		told = news.Marks
	}
	ctx, cancel := outbox.Recording(ctx)
	defer cancel()
	_, err := notice.DB.Exec(ctx, `
		UPDATE notice_services SET tried_at = now(), failure = $2, told = coalesce($3, told), testing = testing AND NOT $4,
		                           alerted_at = CASE WHEN $5 THEN now() ELSE alerted_at END WHERE id = $1`,
		notice.Target, why, told, news == nil, news != nil && (failure == nil || errors.Is(failure, outbox.ErrPermanent)))
	return err
}
