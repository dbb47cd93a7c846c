package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	sealedField = "webhook"
	// A replaced secret goes on signing for this long, for a receiver that has not yet heard of the new one.
	secretOverlap = 5 * time.Minute
)

// target is the sealed part of a webhook.
type target struct {
	ID, URL          string
	Secret, Previous []byte
	ReplacedAt       time.Time
}

func openTarget(vault *keyring.Vault, agent int64, sealed []byte) (target, error) {
	return keyring.JSON[target](vault.Open(caller.RowID(agent), sealedField, sealed))
}

func parseSecret(typed string) ([]byte, error) {
	encoded, ok := strings.CutPrefix(strings.TrimSpace(typed), "whsec_")
	secret, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "="))
	if !ok || err != nil || len(secret) < 24 || len(secret) > 64 {
		return nil, refusal.New(refusal.Invalid, "The secret must be whsec_ and then 24 to 64 random bytes in base64.")
	}
	return secret, nil
}

// request signs a message as Standard Webhooks describes.
func (t target) request(ctx context.Context, id string, message any) (*http.Request, error) {
	body, err := json.Marshal(message, jsonio.Stable)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, t.URL, bytes.NewReader(body))
	if err != nil {
		return nil, refusal.New(refusal.Invalid, "That is not a URL.")
	}
	now := strconv.FormatInt(time.Now().Unix(), 10)
	sign := func(secret []byte) string {
		mac := hmac.New(sha256.New, secret)
		fmt.Fprintf(mac, "%s.%s.%s", id, now, body)
		return "v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))
	}
	signatures := sign(t.Secret)
	if time.Since(t.ReplacedAt) < secretOverlap {
		signatures += " " + sign(t.Previous)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Webhook-Id", id)
	request.Header.Set("Webhook-Timestamp", now)
	request.Header.Set("Webhook-Signature", signatures)
	request.Header.Set("X-MCP-Subscription-Id", t.ID)
	return request, nil
}
