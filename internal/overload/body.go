package overload

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"parley/internal/refusal"
)

// JSON starts with a buffer of at most firstBuffer, and each next one is growth times as large.
const firstBuffer, growth = LargeBytes, 4

// Body is a request's body, counted against the node's budgets until Release. Its own refusals
// come out of Read as *refusal.Error.
type Body struct {
	io.ReadCloser
	length       int64 // -1 if the request does not say
	limit, read  int64
	small, large Hold
}

// Admit refuses a request that is over limit, or that there is no room for just now, before any of
// it is read. A large one is counted only as it arrives, so a promise keeps nobody else out.
func (l *Limits) Admit(r *http.Request, account, limit int64) (*Body, error) {
	b := &Body{ReadCloser: r.Body, length: r.ContentLength, limit: min(limit, l.Large.total), small: l.Small.Hold(account), large: l.Large.Hold(account)}
	if err := b.cover(r.ContentLength); err != nil {
		return nil, err
	}
	b.large.Release()
	return b, nil
}

// TooLarge is the refusal for a request of more than limit bytes.
func TooLarge(limit int64) error {
	size := fmt.Sprintf("%d MiB", limit>>20)
	if limit < 1<<20 {
		size = fmt.Sprintf("%d KiB", limit>>10)
	}
	return refusal.New(refusal.TooLarge, "The request is larger than the limit of %s.", size).Then("Send less at once.")
}

func (b *Body) cover(size int64) error {
	if size > b.limit {
		return TooLarge(b.limit)
	}
	if size > LargeBytes {
		return b.large.Cover(size)
	}
	return b.small.Cover(size)
}

func (b *Body) Read(into []byte) (int, error) {
	n, err := b.ReadCloser.Read(into)
	b.read += int64(n)
	if refused := b.cover(b.read); refused != nil {
		return 0, refused
	}
	return n, err
}

// Release gives back what the body took. Call it once, when the request ends.
func (b *Body) Release() {
	b.small.Release()
	b.large.Release()
}

// JSON reads the whole body, and refuses JSON whose shape would cost far more than its size.
func (b *Body) JSON() (data []byte, err error) {
	if b.length < 0 {
		data, err = io.ReadAll(b)
	} else {
		data, err = b.readDeclared()
	}
	if _, refused := errors.AsType[*refusal.Error](err); refused {
		return nil, err
	} else if err != nil {
		return nil, refusal.New(refusal.Invalid, "The request was cut short, or came too slowly.").Then("Send it again.")
	}
	return data, CheckShape(data)
}

// readDeclared keeps its buffer in step with what has arrived. The sizes are worked out from the
// last, which is exact, so the earlier ones add only a third.
func (b *Body) readDeclared() (data []byte, err error) {
	for int64(len(data)) < b.length && err == nil {
		size := b.length
		for size > firstBuffer && size/growth > int64(len(data)) {
			size /= growth
		}
		larger := make([]byte, size)
		_, err = io.ReadFull(b, larger[copy(larger, data):])
		data = larger
	}
	return data, err
}
