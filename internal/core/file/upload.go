package file

import (
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"
	"github.com/minio/sio"

	"parley/internal/auth/caller"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/overload"
	"parley/internal/refusal"
)

// An upload's memory grows with what has arrived, up to two chunks and the driver's copy of one.
const (
	leastUploadMemory = 2 * packageBytes
	mostUploadMemory  = 3 * SealedChunkBytes
)

var errCutShort = refusal.New(refusal.Invalid, "The file was cut short, or came too slowly, so nothing was stored.").Then("Send it again.")

// Upload stores all of body as a file that is the caller's alone until they send it. size is what
// the caller says that it has, or -1. If Upload fails, nothing is kept.
func Upload(ctx context.Context, me *caller.Caller, name string, body io.Reader, size int64) (f File, details Details, err error) {
	if name, err = CheckName(name); err != nil {
		return f, details, err
	} else if name == "" {
		return f, details, refusal.New(refusal.Invalid, "The file has no name.").Then("Give it one, as in ?name=build.log.")
	} else if size > MaxBytes {
		return f, details, TooLarge("The file")
	}
	memory := me.Uploading()
	defer memory.Release()
	if err := memory.Cover(leastUploadMemory); err != nil {
		return f, details, err
	}
	key := keyring.NewKey()
	f = File{Name: name, Key: key.Bytes()}
	if err := me.DB.Call(ctx, &f.ID, "begin_upload($1, $2)", max(size, 0), me.Bucket() != nil); err != nil {
		return f, details, err
	}
	chunks := &chunkWriter{put: func(number int, sealed []byte) error { return putChunk(ctx, me, f.ID, number, sealed) }}
	defer func() {
		if err != nil {
			abandon(ctx, me, !errors.Is(chunks.wait(), errStoreDown), f.ID)
		}
	}()
	sealer, err := sio.EncryptWriter(chunks, cipherFor(f.Key, 0))
	if err != nil {
		return f, details, err
	}
	source := &arrival{body: body, sealer: sealer, inspector: newInspector(), memory: &memory}
	tooWide := checkDimensions(source)
	if err := source.drain(size); err != nil {
		return f, details, err
	}
	f.Size = int(source.size)
	if f.Type, details = source.inspector.finish(); tooWide != nil && !f.IsText() {
		return f, details, tooWide
	}
	if err := sealer.Close(); err != nil {
		return f, details, err
	}
	sealedFile := me.Vault.Seal(f.ID[:], fieldUpload, mustJSON(f))
	return f, details, me.DB.Call(ctx, nil, "finish_upload($1, $2, $3, $4)", f.ID, chunks.count, sealedFile, key.Seal(f.ID, fieldDetails, mustJSON(details)))
}

// arrival counts, inspects and seals whatever is read through it.
type arrival struct {
	body      io.Reader
	sealer    io.Writer
	inspector *inspector
	memory    *overload.Hold
	size      int64
	err       error // the first, which an image's decoder would swallow
}

func (a *arrival) Read(into []byte) (n int, err error) {
	if a.err != nil {
		return 0, a.err
	}
	n, a.err = a.body.Read(into)
	if a.err != nil && !errors.Is(a.err, io.EOF) {
		a.err = errCutShort
	} else if err := a.take(into[:n]); err != nil {
		a.err = err
	}
	return n, a.err
}

func (a *arrival) take(arrived []byte) error {
	if a.size += int64(len(arrived)); a.size > MaxBytes {
		return TooLarge("The file")
	}
	if err := a.memory.Cover(min(leastUploadMemory+3*a.size, mostUploadMemory)); err != nil {
		return err
	}
	a.inspector.add(arrived)
	_, err := a.sealer.Write(arrived)
	return err
}

func (a *arrival) drain(size int64) error {
	for buffer := make([]byte, packageBytes); a.err == nil; {
		_, _ = a.Read(buffer) // a.err has it
	}
	if !errors.Is(a.err, io.EOF) {
		return a.err
	} else if size >= 0 && a.size != size {
		return errCutShort
	}
	return nil
}

// Discard deletes an upload of the caller's that has not been sent.
func Discard(ctx context.Context, me *caller.Caller, id uuid.UUID) error {
	var count int
	err := me.DB.Call(ctx, &count, "discard_uploads($1, false)", []uuid.UUID{id})
	if err == nil && count == 0 {
		return refusal.NoSuch("upload")
	}
	return err
}

// Abandon deletes those of these files that are still unsent uploads, even if the caller has gone.
// Any that it cannot delete now will lapse.
func Abandon(ctx context.Context, me *caller.Caller, ids ...uuid.UUID) {
	abandon(ctx, me, true, ids...)
}

func abandon(ctx context.Context, me *caller.Caller, isSettled bool, ids ...uuid.UUID) {
	_ = me.DB.Call(context.WithoutCancel(ctx), nil, "discard_uploads($1, $2)", ids, isSettled)
}

func mustJSON(value any) []byte {
	text, err := json.Marshal(value, jsonio.Stable)
	if err != nil {
		panic(err) // these types hold only numbers, strings and bytes
	}
	return text
}
