package peer

import (
	"context"
	"errors"
	"io"
	"slices"

	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/input/address"
)

// postWithFiles sends one message and streams its files. They are read as a recipient's stand-in,
// under the row policies, so only a file that was sent to that server can go to it.
func (e *Exchange) postWithFiles(ctx context.Context, key Key, scheme, host string, item Item, files []message.File) ([]message.Answer, error) {
	recipient := item.To[slices.IndexFunc(item.To, func(to string) bool { return address.HostOf(to) == host })]
	readers, err := e.gate.StandIns(ctx, e.transport, host, []string{recipient})
	if err != nil {
		return nil, err
	}
	contents := make([]*file.Content, len(files))
	for i, f := range files {
		if contents[i], err = file.Open(ctx, readers[recipient], f); err != nil {
			return nil, err
		}
		defer contents[i].Close()
		item.Files = append(item.Files, message.ArrivingFile{Name: f.Name, Size: int64(f.Size), SHA256: contents[i].Digest})
	}

	// The HTTP client may read a body after it has answered, so it gets a pipe and not the files.
	body, feed := io.Pipe()
	fed := make(chan error, 1)
	go func() {
		var err error
		for i := 0; i < len(contents) && err == nil; i++ {
			_, err = io.Copy(feed, contents[i])
			contents[i].Close()
		}
		feed.CloseWithError(err)
		fed <- err
	}()
	answers, err := e.client.Post(ctx, key, scheme, host, []Item{item}, body)
	_ = body.Close()
	if unread := <-fed; err != nil && unread != nil && !errors.Is(unread, io.ErrClosedPipe) {
		return nil, unread
	}
	return answers, err
}
