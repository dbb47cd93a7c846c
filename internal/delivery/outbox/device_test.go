package outbox_test

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/ecdh"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"parley/internal/delivery/outbox"
	"parley/internal/testkit/apptest"
)

type push struct {
	header http.Header
	body   []byte
}

// device is @ben's browser and its push service.
type device struct {
	world
	service *httptest.Server
	key     *ecdh.PrivateKey
	auth    []byte
	status  atomic.Int32
	heard   chan push
}

func newDevice(t *testing.T) *device {
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	apptest.Must(t, err)
	d := &device{key: key, auth: []byte(rand.Text()[:16]), heard: make(chan push, 100)}
	d.status.Store(http.StatusCreated)
	d.service = httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.WriteHeader(int(d.status.Load()))
		d.heard <- push{r.Header, body}
	}))
	t.Cleanup(d.service.Close)
	d.world = world{apptest.Start(t, apptest.Pair, trusting(d.service)), t}
	d.turnOn()
	return d
}

func (d *device) form() url.Values {
	encode := base64.RawURLEncoding.EncodeToString
	return url.Values{"endpoint": {d.service.URL + "/private-path"}, "p256dh": {encode(d.key.PublicKey().Bytes())}, "auth": {encode(d.auth)}}
}

func (d *device) turnOn() {
	d.t.Helper()
	want(d.t, "turning push on", d.Post("@ben", "/settings/push", d.form()).Status, http.StatusNoContent)
}

// hold keeps pushes back, so that a slow machine cannot split a burst.
func (d *device) hold() { d.SQL(`UPDATE push_devices SET alerted_at = now() + interval '1 hour'`) }

// release lets the time pass that a push waits for, and returns once the sender has run.
func (d *device) release() {
	d.t.Helper()
	d.SQL(`UPDATE push_devices SET alerted_at = NULL`)
	d.hurry("push")
}

// hurry runs a kind's sender now. It may leave a later run in the outbox.
func (w world) hurry(kind string) {
	w.t.Helper()
	w.SQL(`UPDATE outbox SET due_at = now() WHERE kind = $1 AND attempts = 0`, kind)
	w.Hub.Publish([]int64{outbox.Topic})
	apptest.Until(w.t, "the sender has run", func() bool {
		return w.Count("outbox WHERE kind = $1 AND (due_at <= now() OR attempts > 0)", kind) == 0
	})
}

// decrypt follows RFC 8291.
func (d *device) decrypt(p push) string {
	d.t.Helper()
	salt, senderKey, sealed := p.body[:16], p.body[21:86], p.body[86:]
	sender, err := ecdh.P256().NewPublicKey(senderKey)
	apptest.Must(d.t, err)
	shared, err := d.key.ECDH(sender)
	apptest.Must(d.t, err)
	derive := func(secret, salt []byte, info string, size int) []byte {
		key, err := hkdf.Key(sha256.New, secret, salt, info, size)
		apptest.Must(d.t, err)
		return key
	}
	secret := derive(shared, d.auth, "WebPush: info\x00"+string(d.key.PublicKey().Bytes())+string(senderKey), 32)
	block, err := aes.NewCipher(derive(secret, salt, "Content-Encoding: aes128gcm\x00", 16))
	apptest.Must(d.t, err)
	gcm, err := cipher.NewGCM(block)
	apptest.Must(d.t, err)
	plain, err := gcm.Open(nil, derive(secret, salt, "Content-Encoding: nonce\x00", 12), sealed, nil)
	apptest.Must(d.t, err)
	return strings.TrimRight(string(plain), "\x00\x02")
}
