package client

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"net/url"
	"time"

	"parley/internal/api"
)

// longestSilence is how long a stream may lack even a heartbeat before it is taken for dead.
const longestSilence = api.Heartbeat + answerTime

// awaitWake returns when mail after the inbox's cursor wakes the session, when limit has passed, or
// when the stream ends for any reason. The caller then looks at the inbox, which tells it all three apart.
func (c *Client) awaitWake(parent context.Context, cursor string, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(parent, limit)
	defer cancel()
	silence := time.AfterFunc(longestSilence, cancel)
	defer silence.Stop()

	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.Server+api.Prefix+api.EventsPath+"?after="+url.QueryEscape(cursor), nil)
	if err != nil {
		return err
	}
	request.GetBody = func() (io.ReadCloser, error) { return http.NoBody, nil } // so it can be sent again with a renewed token
	response, err := c.transport.RoundTrip(request)
	if err != nil && ctx.Err() != nil {
		return parent.Err()
	} else if err != nil {
		return c.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		body, _ := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes)) // without it, the status speaks
		if refused := refusalIn(body); refused != nil {
			return refused
		}
		return explainStatus(c.Server, response)
	}
	for lines := bufio.NewScanner(response.Body); lines.Scan() && lines.Text() != "event: "+api.WakeEvent; {
		silence.Reset(longestSilence)
	}
	return parent.Err()
}
