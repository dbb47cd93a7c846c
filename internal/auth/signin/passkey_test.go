package signin_test

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/go-webauthn/webauthn/protocol/webauthncbor"
	"github.com/tidwall/gjson"

	"parley/internal/auth/caller"
	"parley/internal/auth/signin"
	"parley/internal/refusal"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

// device is an authenticator and its browser, whose every field a test can spoil.
type device struct {
	t        *testing.T
	id, user []byte
	key      ed25519.PrivateKey
	origin   string
	flags    byte
	count    byte
	unasked  map[string]any // outputs of extensions
}

const present, verified, attested = 0x01, 0x04, 0x40

func (d device) json(value any) []byte {
	encoded, err := json.Marshal(value)
	apptest.Must(d.t, err)
	return encoded
}

func (d device) cbor(value any) []byte {
	encoded, err := webauthncbor.Marshal(value)
	apptest.Must(d.t, err)
	return encoded
}

// answer makes a passkey if the options name a user, and else signs with it.
func (d device) answer(options any, err error) string {
	apptest.Must(d.t, err)
	asked, text := gjson.ParseBytes(d.json(options)), base64.RawURLEncoding.EncodeToString
	host := sha256.Sum256([]byte("localhost"))
	data, kind, response := append(host[:], d.flags, 0, 0, 0, d.count), "webauthn.get", map[string]string{}
	if asked.Get("user").Exists() {
		data[len(host)], kind = d.flags|attested, "webauthn.create"
		public := d.cbor(map[int]any{1: 1, 3: -8, -1: 6, -2: []byte(d.key.Public().(ed25519.PublicKey))})
		data = slices.Concat(data, make([]byte, 16), []byte{0, byte(len(d.id))}, d.id, public)
		response["attestationObject"] = text(d.cbor(map[string]any{"fmt": "none", "attStmt": map[string]any{}, "authData": data}))
	}
	client := d.json(map[string]string{"type": kind, "challenge": asked.Get("challenge").Str, "origin": d.origin})
	digest := sha256.Sum256(client)
	response["clientDataJSON"], response["authenticatorData"], response["userHandle"] = text(client), text(data), text(d.user)
	response["signature"] = text(ed25519.Sign(d.key, slices.Concat(data, digest[:])))
	return string(d.json(map[string]any{
		"id": text(d.id), "rawId": text(d.id), "type": "public-key", "response": response, "clientExtensionResults": d.unasked,
	}))
}

func addPasskey(t *testing.T, methods *signin.Methods, b signin.Browser) device {
	_, key, _ := ed25519.GenerateKey(nil)
	d := device{t: t, id: []byte(rand.Text()), user: caller.RowID(b.Me.Account), key: key, origin: methods.PasskeyOrigin.String(), flags: present | verified}
	apptest.Must(t, methods.AddPasskey(t.Context(), b, "Key", d.answer(methods.PasskeyCreation(t.Context(), b, "Key"))))
	return d
}

func TestOnlyAGoodAnswerFromAPasskeySignsIn(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, twoPeople)
	ctx, methods := t.Context(), app.Site.SignIn
	good := addPasskey(t, methods, proven(app, "@ana"))
	try := func(b signin.Browser, d device) error {
		_, err := methods.WithPasskey(ctx, b, d.answer(methods.PasskeyRequest(ctx, b)))
		return err
	}
	for name, spoil := range map[string]func(*device){
		"another key":     func(d *device) { _, d.key, _ = ed25519.GenerateKey(nil) },
		"another site":    func(d *device) { d.origin = "https://parley.example" },
		"no verification": func(d *device) { d.flags = present },
		"another's name":  func(d *device) { d.user = caller.RowID(app.As("@ben").Account) },
		"an unknown id":   func(d *device) { d.id = []byte("never seen before") },
	} {
		bad := good
		if spoil(&bad); !refusal.Is(try(visitor, bad), refusal.Invalid) {
			t.Errorf("an answer with %s was not refused", name)
		}
	}
	says(t, try(proven(app, "@ben"), good), "another account")

	answer := good.answer(methods.PasskeyRequest(ctx, visitor))
	_, err := methods.WithPasskey(ctx, signin.Browser{Cookie: "another"}, answer)
	says(t, err, "another browser")
	cookie, err := methods.WithPasskey(ctx, visitor, answer)
	if apptest.Must(t, err); holderOf(t, app, cookie).Address != "@ana" {
		t.Error("it signed someone else in")
	}
	_, err = methods.WithPasskey(ctx, visitor, answer)
	says(t, err, "expired")
	answer = good.answer(methods.PasskeyRequest(ctx, visitor))
	app.SQL(`UPDATE ceremonies SET expires_at = now()`)
	_, err = methods.WithPasskey(ctx, visitor, answer)
	says(t, err, "expired")

	good.count = 5
	apptest.Must(t, try(visitor, good))
	says(t, try(visitor, good), "copied")
}

func TestABrowserMayReportExtensionsThatWereNotAskedFor(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, twoPeople)
	ctx, methods, ana := t.Context(), app.Site.SignIn, proven(app, "@ana")
	d := addPasskey(t, methods, ana)
	d.id, d.unasked = []byte(rand.Text()), map[string]any{"credProps": map[string]bool{"rk": true}}
	apptest.Must(t, methods.AddPasskey(ctx, ana, "Other", d.answer(methods.PasskeyCreation(ctx, ana, "Other"))))
	d.unasked = map[string]any{"appid": false}
	_, err := methods.WithPasskey(ctx, visitor, d.answer(methods.PasskeyRequest(ctx, visitor)))
	apptest.Must(t, err)
}

func TestTheLastPasskeyStays(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, twoPeople)
	ctx, methods, ana := t.Context(), app.Site.SignIn, proven(app, "@ana")
	addPasskey(t, methods, ana)
	addPasskey(t, methods, ana)
	passkeys, err := methods.Passkeys(ctx, ana.Me)
	apptest.Must(t, err)
	apptest.Refused(t, methods.RemovePasskey(ctx, proven(app, "@ben").Me, passkeys[0].ID), refusal.NotFound)
	results := make(chan error)
	for _, passkey := range passkeys {
		go func() { results <- methods.RemovePasskey(ctx, ana.Me, passkey.ID) }()
	}
	if one, other := <-results, <-results; app.Count("passkeys") != 1 {
		t.Fatalf("removing both at once gave %v and %v", one, other)
	}

	apptest.Must(t, signin.ChangePassword(ctx, ana.Me, goodPassword, "home"))
	moved := app.Node(func(s *server.Settings) { s.URL = "https://192.0.2.1" })
	says(t, moved.Site.SignIn.RemovePassword(ctx, ana.Me), "last way")
	if page := moved.Get("@ana", "/settings").Body; !strings.Contains(page, "give this server a name") || !strings.Contains(page, "Made for localhost") {
		t.Error("the page does not say why passkeys are off")
	}
	apptest.Must(t, methods.RemovePassword(ctx, ana.Me))
}
