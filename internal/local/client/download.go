package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"parley/internal/refusal"
)

// Download opens an attachment, or a message's body. If the connection breaks, it goes on from where
// it was. Its reader gives io.EOF only after the last byte.
func (c *Client) Download(ctx context.Context, id string, progress Progress) (io.ReadCloser, error) {
	d := &download{ctx: ctx, client: c, id: strings.TrimSpace(id), progress: progress}
	err := persist(ctx, d.connect)
	if refusal.Is(err, refusal.NotFound) {
		body, err := c.wholeBody(ctx, id)
		return io.NopCloser(strings.NewReader(body)), err
	}
	return d, err
}

type download struct {
	ctx      context.Context
	client   *Client
	id       string
	progress Progress

	body        io.ReadCloser
	watch       stallWatch
	done, size  int64
	connectedAt int64
}

func (d *download) connect() error {
	ctx, watch := watchForStall(d.ctx)
	response, err := d.request(ctx) //nolint:bodyclose // the download keeps it until Close
	if err != nil {
		watch.end()
		return err
	}
	if d.done == 0 {
		d.size = response.ContentLength
	}
	d.body, d.watch, d.connectedAt = response.Body, watch, d.done
	return nil
}

func (d *download) request(ctx context.Context) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, d.client.Server+filesPath+"/"+url.PathEscape(d.id), noBody())
	if err != nil {
		return nil, err
	}
	want := http.StatusOK
	if request.Header.Set("Accept-Encoding", "identity"); d.done > 0 {
		want = http.StatusPartialContent
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", d.done))
	}
	response, err := d.client.transport.RoundTrip(request)
	if err != nil {
		return nil, d.client.explain(err)
	} else if response.StatusCode != want {
		defer response.Body.Close()
		return nil, d.client.readAnswer(response, nil)
	}
	return response, nil
}

func (d *download) Read(into []byte) (n int, err error) {
	for n == 0 && err == nil && len(into) > 0 {
		d.watch.moved()
		n, err = d.body.Read(into)
		d.watch.pause() // whoever takes the bytes may be slow
		d.done += int64(n)
		d.progress(d.done, d.size)
		switch {
		case err == nil, errors.Is(err, io.EOF):
		case d.done == d.size:
			err = io.EOF
		case d.done == d.connectedAt && n == 0:
			err = d.client.explain(err)
		default:
			d.Close()
			err = persist(d.ctx, d.connect)
		}
	}
	return n, err
}

func (d *download) Close() error {
	d.watch.end()
	return d.body.Close()
}
