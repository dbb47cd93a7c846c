package alert

import (
	"context"
	"crypto/ecdh"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"net/http"
	"strings"

	webpush "github.com/SherClockHolmes/webpush-go"
	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/outbox"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	// PushKind is the kind of the outbox's rows that say a device may have something to hear.
	PushKind = "push"

	deviceField    = "push device"
	authBytes      = 16
	secondsInQueue = 24 * 60 * 60
	// Every push is padded to this. Firefox on Android refuses the library's 4,096 bytes.
	pushBytes = 1024
)

// Device is a browser's push subscription. Its keys are in base64url.
type Device struct{ Endpoint, P256dh, Auth string }

// vapidKeys derives the key that signs an account's pushes from its vault. Rotation re-wraps a
// vault and leaves its keys alone, so subscriptions outlive it, and nothing more has to be stored.
func vapidKeys(vault *keyring.Vault) (private, public string, err error) {
	seed := sha256.Sum256(append(vault.Fingerprint("vapid", []byte{0}), vault.Fingerprint("vapid", []byte{1})...))
	seed[0] &= 0x7f // below the order of the curve
	key, err := ecdh.P256().NewPrivateKey(seed[:])
	if err != nil {
		return "", "", err
	}
	return base64.RawURLEncoding.EncodeToString(key.Bytes()), base64.RawURLEncoding.EncodeToString(key.PublicKey().Bytes()), nil
}

// PushKey is the application server key with which the caller's browsers subscribe.
func PushKey(me *caller.Caller) (string, error) {
	_, public, err := vapidKeys(me.Vault)
	return public, err
}

func (d Device) hasGoodKeys() bool {
	point, errPoint := base64.RawURLEncoding.DecodeString(strings.TrimRight(d.P256dh, "="))
	auth, errAuth := base64.RawURLEncoding.DecodeString(strings.TrimRight(d.Auth, "="))
	_, errKey := ecdh.P256().NewPublicKey(point)
	return errors.Join(errPoint, errAuth, errKey) == nil && len(auth) == authBytes
}

// StartPush turns push on for the calling browser.
func (c *Channels) StartPush(ctx context.Context, me *caller.Caller, device Device) error {
	if egress.CheckURL(device.Endpoint, c.Egress) != nil { // the browser chose the URL, and the person has never seen it
		return refusal.New(refusal.Invalid, "This browser's push service is not at a public https address, so Parley does not call it.").
			Then("Use another browser, or ask this server's operator to allow the service's network.")
	}
	if !device.hasGoodKeys() {
		return refusal.New(refusal.Invalid, "This browser's push keys cannot be read.").Then("Reload the page and try again.")
	}
	plain, err := json.Marshal(device, jsonio.Stable)
	if err != nil {
		return err
	}
	return me.DB.Call(ctx, nil, "set_push_device($1)", me.SealText(me.Connection, deviceField, string(plain)))
}

// StopPush turns push off for the calling browser.
func StopPush(ctx context.Context, me *caller.Caller) error {
	return me.DB.Call(ctx, nil, "set_push_device(NULL)")
}

// PushSender tells a device of what it has not heard of. It drops a device whose session
// has ended, or whose push service no longer knows it.
func (c *Channels) PushSender(gate *caller.Gate) outbox.Sender {
	return func(ctx context.Context, notice outbox.Notice) error {
		var (
			signedIn bool
			news     *due
			sealed   []byte
		)
		row := notice.DB.QueryRow(ctx, `
			SELECT is_signed_in(d.credential_id),
			       CASE WHEN still_counts(d.credential_id) THEN due_alert($2, d.credential_id, d.account_id, d.told, d.alerted_at) END,
			       d.sealed, v.account_id, v.key_version, v.wrapped
			FROM push_devices d JOIN vaults v USING (account_id) WHERE d.credential_id = $1`, notice.Target, PushKind)
		vault, err := gate.ScanVault(row, &signedIn, &news, &sealed)
		drop := func() error {
			_, err := notice.DB.Exec(ctx, `DELETE FROM push_devices WHERE credential_id = $1 AND sealed = $2`, notice.Target, sealed)
			return err
		}
		switch {
		case vault == nil:
			return err
		case !signedIn:
			return drop()
		case news == nil:
			return nil
		}
		device, err := keyring.JSON[Device](vault.Open(caller.RowID(notice.Target), deviceField, sealed))
		if err != nil {
			return err
		}
		err = c.push(ctx, vault, device, news)
		if status, _ := errors.AsType[outbox.Answered](err); status == http.StatusNotFound || status == http.StatusGone {
			return drop()
		} else if err != nil {
			return err
		}
		return noteTold(ctx, notice, `UPDATE push_devices SET told = $2, alerted_at = now() WHERE credential_id = $1`, news)
	}
}

func (c *Channels) push(ctx context.Context, vault *keyring.Vault, device Device, news *due) error {
	private, public, err := vapidKeys(vault)
	if err != nil {
		return err
	}
	payload, err := json.Marshal(map[string]string{"title": news.headline(), "path": news.Path}, jsonio.Stable)
	if err != nil {
		return err
	}
	subscription := &webpush.Subscription{Endpoint: device.Endpoint, Keys: webpush.Keys{Auth: device.Auth, P256dh: device.P256dh}}
	return outbox.Outcome(webpush.SendNotificationWithContext(ctx, payload, subscription, &webpush.Options{ //nolint:bodyclose // Outcome does
		HTTPClient: c.Client, Subscriber: "https://" + c.URL.Host, VAPIDPrivateKey: private, VAPIDPublicKey: public,
		TTL: secondsInQueue, Urgency: webpush.UrgencyHigh, RecordSize: pushBytes,
		// A device that was offline gets only the latest.
		Topic: "needsyou",
	}))
}
