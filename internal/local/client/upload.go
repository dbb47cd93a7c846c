package client

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/core/file"
	"parley/internal/refusal"
)

const (
	filesPath = api.Prefix + api.FilesPath
	// A transfer has no time limit, but ends when nothing has moved for this long.
	stallTime   = time.Minute
	discardTime = 5 * time.Second
	// A larger file waits for the server's word before it is sent, since a refusal would waste it.
	eagerBytes = 1 << 20
)

var errStalled = errors.New("the transfer stalled")

// Progress is told how many of a transfer's bytes have moved. A fresh attempt starts again from 0.
type Progress func(done, total int64)

// Upload stores a file on the server, to be attached by its id. It tries again for a while if the
// server is away. A file that grows meanwhile, as a log does, is sent as it was at the start.
func (c *Client) Upload(ctx context.Context, name string, source *os.File, progress Progress) (uploaded api.Attachment, err error) {
	info, err := source.Stat()
	if err != nil {
		return uploaded, err
	}
	size := info.Size()
	if !info.Mode().IsRegular() || size == 0 {
		// A pipe can be read only once, and a file under /proc does not know its size.
		copied, err := os.CreateTemp("", "parley-upload-")
		if err != nil {
			return uploaded, err
		}
		defer os.Remove(copied.Name())
		defer copied.Close()
		defer context.AfterFunc(ctx, func() { source.Close() })()
		if size, err = io.Copy(copied, io.LimitReader(source, file.MaxBytes+1)); err != nil {
			return uploaded, err
		}
		source = copied
	}
	if size > file.MaxBytes {
		return uploaded, file.TooLarge(fmt.Sprintf("%.200q", name))
	}
	return uploaded, persist(ctx, func() error { return c.upload(ctx, name, source, size, progress, &uploaded) })
}

func (c *Client) upload(ctx context.Context, name string, source io.ReaderAt, size int64, progress Progress, uploaded *api.Attachment) error {
	ctx, watch := watchForStall(ctx)
	defer watch.end()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.Server+filesPath+"?name="+url.QueryEscape(name), nil)
	if err != nil {
		return err
	}
	request.ContentLength, request.GetBody = size, func() (io.ReadCloser, error) {
		if size == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(&outgoing{source: io.NewSectionReader(source, 0, size), size: size, watch: watch, progress: progress}), nil
	}
	request.Body, _ = request.GetBody()
	if request.Header.Set("Content-Type", "application/octet-stream"); size > eagerBytes {
		request.Header.Set("Expect", "100-continue")
	}
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return c.explain(err)
	}
	defer response.Body.Close()
	return c.readAnswer(response, uploaded)
}

func (c *Client) readAnswer(response *http.Response, into any) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxRefusalBytes))
	if refused := refusalIn(body); refused != nil {
		return refused
	} else if err == nil && (response.StatusCode >= http.StatusMultipleChoices || json.Unmarshal(body, into) != nil) {
		err = explainStatus(c.Server, response)
	}
	if err != nil {
		return c.explain(err)
	}
	return nil
}

type outgoing struct {
	source     io.Reader
	done, size int64
	watch      stallWatch
	progress   Progress
}

func (o *outgoing) Read(into []byte) (int, error) {
	n, err := o.source.Read(into)
	o.done += int64(n)
	o.watch.moved()
	if o.progress(o.done, o.size); errors.Is(err, io.EOF) && o.done == o.size {
		return n, io.EOF
	} else if err != nil {
		return n, refusal.New(refusal.Invalid, "The file could not be read to its end: %v.", err).Then("Attach it once nothing is changing it.")
	}
	return n, nil
}

// Discard deletes those of these uploads that no message took, so that they stop counting towards
// the quota. Any that it cannot delete go after a day.
func (c *Client) Discard(ctx context.Context, ids []uuid.UUID) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), discardTime)
	defer cancel()
	for _, id := range ids {
		request, _ := http.NewRequestWithContext(ctx, http.MethodDelete, c.Server+filesPath+"/"+id.String(), noBody()) // the upload's address was good
		if response, err := c.transport.RoundTrip(request); err == nil {
			response.Body.Close()
		}
	}
}

// noBody lets a request be sent again with a renewed token, as nil would not.
func noBody() io.Reader { return strings.NewReader("") }

// persist repeats an attempt for a while after its first failure, if that is one that may pass.
func persist(ctx context.Context, attempt func() error) error {
	err := attempt()
	var spacing backoff
	for deadline := time.Now().Add(resendTime); mayPass(err) && time.Now().Before(deadline) && spacing.pause(ctx); {
		err = attempt()
	}
	return err
}

type stallWatch struct {
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func watchForStall(ctx context.Context) (context.Context, stallWatch) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, stallWatch{time.AfterFunc(stallTime, func() { cancel(errStalled) }), cancel}
}

func (w stallWatch) moved() { w.timer.Reset(stallTime) }

func (w stallWatch) pause() { w.timer.Stop() }

func (w stallWatch) end() {
	w.timer.Stop()
	w.cancel(nil)
}
