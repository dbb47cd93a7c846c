package file_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/testkit/apptest"
)

func (w world) open(upload message.Upload) *file.Content {
	w.t.Helper()
	opened, err := message.OpenFile(w.t.Context(), w.As(coder), upload.ID)
	apptest.Must(w.t, err)
	w.t.Cleanup(opened.Close)
	return opened.Content
}

func TestEverySizeAndRangeComesBackExactly(t *testing.T) {
	inBothStores(t, func(t *testing.T, w world) {
		random := rand.New(rand.NewPCG(1, 2))
		sizes := []int{0, 1, 64*kib - 1, 64 * kib, 64*kib + 1, 128 * kib, mib - 1, mib, mib + 1, 2*mib + 70*kib}
		for _, size := range sizes {
			data := noise(size)
			upload := w.Upload(coder, "noise", data)
			w.reads(coder, upload.ID, data)
			content := w.open(upload)
			for _, from := range []int{size, size - 1, 64 * kib, mib - 1, mib, random.IntN(size + 1), 0} {
				from = max(0, min(from, size))
				want := data[from:min(size, from+1+random.IntN(200*kib))]
				_, err := content.Seek(int64(from), io.SeekStart)
				apptest.Must(t, err)
				if got, err := io.ReadAll(io.LimitReader(content, int64(len(want)))); err != nil || !bytes.Equal(got, want) {
					t.Fatalf("%d bytes from %d of %d came back wrong (%v)", len(want), from, size, err)
				}
			}
		}
		w.holds(len(sizes))
		if w.folder != nil && w.Count(`file_chunks`) > 0 {
			t.Error("the database holds chunks although there is a bucket")
		}
	})
}

func TestACutOrAlteredFileIsAnError(t *testing.T) {
	t.Parallel()
	w := start(t)
	data := noise(2*mib + 200*kib)
	other := w.Upload(coder, "other", data)
	for what, damage := range map[string]struct {
		sql  string
		from int64
	}{
		"a changed byte":         {`UPDATE file_chunks SET sealed = set_byte(sealed, 70000, get_byte(sealed, 70000) # 1) WHERE file_id = $1 AND number = 1`, 0},
		"a lost last chunk":      {`DELETE FROM file_chunks WHERE file_id = $1 AND number = 2`, 0},
		"no chunks":              {`DELETE FROM file_chunks WHERE file_id = $1`, 0},
		"a lost last byte":       {`UPDATE file_chunks SET sealed = substring(sealed FOR length(sealed) - 1) WHERE file_id = $1 AND number = 2`, 0},
		"a lost last package":    {`UPDATE file_chunks SET sealed = substring(sealed FOR 3 * 65568) WHERE file_id = $1 AND number = 2`, 0},
		"a chunk in two places":  {`UPDATE file_chunks SET sealed = (SELECT sealed FROM file_chunks WHERE file_id = $1 AND number = 0) WHERE file_id = $1 AND number = 1`, 0},
		"another file's chunk":   {`UPDATE file_chunks SET sealed = (SELECT sealed FROM file_chunks WHERE file_id = '` + other.ID.String() + `' AND number = 0) WHERE file_id = $1 AND number = 0`, 0},
		"another file's details": {`UPDATE files SET sealed_details = (SELECT sealed_details FROM files WHERE id = '` + other.ID.String() + `') WHERE id = $1`, 0},
		// The first package, with its nonce changed by what sio mixes in for the seventeenth.
		"a package disguised for its place": {`UPDATE file_chunks SET sealed = (SELECT set_byte(sealed, 12, 16) FROM file_chunks WHERE file_id = $1 AND number = 0)
			WHERE file_id = $1 AND number = 1`, mib},
	} {
		upload := w.Upload(coder, "noise", data)
		w.SQL(damage.sql, upload.ID)
		var got []byte
		opened, err := message.OpenFile(t.Context(), w.As(coder), upload.ID)
		if err == nil {
			_, _ = opened.Seek(damage.from, io.SeekStart)
			got, err = io.ReadAll(opened)
			opened.Close()
		}
		if !refusal.Is(err, refusal.Unavailable) || !bytes.HasPrefix(data[damage.from:], got) {
			t.Errorf("with %s, reading gave %d bytes and %v", what, len(got), err)
		}
	}
}

func TestTextIsReadFromAnyCharacter(t *testing.T) {
	t.Parallel()
	w := start(t)
	random := rand.New(rand.NewPCG(3, 4))
	letters, chars := []rune("ab \nçж語😀"), make([]rune, 600*kib)
	for i := range chars {
		chars[i] = letters[random.IntN(len(letters))]
	}
	text := string(chars)
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, c := range map[string]struct{ saved, want string }{
		"UTF-8": {text, text}, "UTF-16LE": {little, text}, "UTF-16BE": {big, text}, "a stray byte": {"a\xff" + text, "a\uFFFD" + text},
	} {
		content, want := w.open(w.Upload(coder, name, []byte(c.saved))), []rune(c.want)
		if all, err := content.AllText(); !content.IsText() || content.Text.Chars != len(want) || content.Text.IsExact() != (c.saved == c.want) || all != c.want {
			t.Fatalf("%s is %s, with %d of %d characters (%v)", name, content.Type, content.Text.Chars, len(want), err)
		}
		for _, from := range []int{0, 1, content.Text.Places[0][0] - 1, content.Text.Places[0][0], random.IntN(len(want)), len(want) - 1, len(want)} {
			rest, err := content.TextFrom(from)
			apptest.Must(t, err)
			if got, err := io.ReadAll(rest); err != nil || string(got) != string(want[from:]) {
				t.Errorf("%s came back wrong from character %d (%v)", name, from, err)
			}
		}
	}
	for _, saved := range []string{strings.Repeat("text\n", 40*kib) + "\x00", "\xff\xff\xff", string(noise(100 * kib))} {
		if content := w.open(w.Upload(coder, "binary", []byte(saved))); content.IsText() {
			t.Errorf("%.20q is taken for text", saved)
		}
	}
}

func TestTheLastPageNeedsOnlyTheLastChunk(t *testing.T) {
	t.Parallel()
	w := start(t)
	content := w.open(w.Upload(coder, "log", bytes.Repeat([]byte("línea\n"), 500*kib)))
	w.SQL(`DELETE FROM file_chunks WHERE number < 3`)
	rest, err := content.TextFrom(content.Text.Chars - 6)
	apptest.Must(t, err)
	if got, err := io.ReadAll(rest); string(got) != "línea\n" {
		t.Errorf("without its first chunks, the file ends in %q (%v)", got, err)
	}
}
