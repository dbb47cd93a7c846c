package oauth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"

	"parley/internal/refusal"
)

const (
	cachedDocuments = 500
	// The least is long enough for the consent page and its answer to share a fetch.
	leastCacheTime = 5 * time.Minute
	mostCacheTime  = time.Hour
)

var maxAge = regexp.MustCompile(`(?i)(?:^|[ ,])max-age=([0-9]{1,9})`)

// documents reads Client ID Metadata Documents: a client's id is the URL of its description.
type documents struct {
	outbound *http.Client
	cache    *lru.Cache[string, cachedDocument]
	fetching singleflight.Group
}

type cachedDocument struct {
	client Client
	until  time.Time
}

func newDocuments(outbound *http.Client) *documents {
	cache, _ := lru.New[string, cachedDocument](cachedDocuments) // fails only for a size below 1
	return &documents{outbound: outbound, cache: cache}
}

func isDocumentURL(id string) bool { return strings.Contains(id, "://") }

func (d *documents) get(ctx context.Context, id string) (Client, error) {
	if cached, ok := d.cache.Get(id); ok && time.Now().Before(cached.until) {
		return cached.client, nil
	}
	// Others may be waiting for the same fetch, so it outlives this request. The client has a timeout.
	client, err, _ := d.fetching.Do(id, func() (any, error) {
		client, keep, err := d.fetch(context.WithoutCancel(ctx), id)
		if err == nil {
			d.cache.Add(id, cachedDocument{client, time.Now().Add(keep)})
		}
		return client, err
	})
	return client.(Client), err
}

func (d *documents) fetch(ctx context.Context, id string) (client Client, keep time.Duration, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, id, nil) //nolint:gosec // only the guarded client sends it
	if err != nil || len(id) > maxRedirectBytes || !urlCharacters.MatchString(id) || !hasPlainPath(request.URL) {
		return client, 0, unusable("Its address must be an https URL with a path, and no fragment or dot segments.")
	}
	request.Header.Set("Accept", "application/json")
	response, err := d.outbound.Do(request) //nolint:gosec // this is the guarded client
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return client, 0, unusable(refused.Message)
	} else if err != nil {
		return client, 0, unusable("This server could not reach it. If it has no internet access, its operator should not use --offer-client-documents.")
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxBytes+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return client, 0, unusable("Its address answered with status " + strconv.Itoa(response.StatusCode) + ".")
	case len(body) > maxBytes:
		return client, 0, unusable("It is larger than " + strconv.Itoa(maxBytes>>10) + " KiB.")
	case err != nil || decode(body, &client) != nil:
		return client, 0, unusable("It is not a JSON description of a client.")
	case client.ID != id:
		return client, 0, unusable("Its client_id is not its own address.")
	}
	if !mayBePublic(body) {
		return client, 0, unusable("It asks to prove itself with a key or a secret, and this server checks neither. It must also offer the method none.")
	}
	// One document serves every server, so a redirect that Parley would not use spoils no other.
	client.Redirects = slices.DeleteFunc(client.Redirects, func(uri string) bool { return !isRedirect(uri) })
	if err := client.check(); err != nil {
		return client, 0, unusable(err.Error())
	}
	if age := maxAge.FindStringSubmatch(response.Header.Get("Cache-Control")); age != nil {
		keep, _ = time.ParseDuration(age[1] + "s") // nine digits fit
	}
	return client, min(max(keep, leastCacheTime), mostCacheTime), nil
}

// mayBePublic is false for a client that counts on its stolen codes and refresh tokens being useless without its key.
func mayBePublic(document []byte) bool {
	var auth struct {
		Method  string   `json:"token_endpoint_auth_method"`
		Methods []string `json:"token_endpoint_auth_methods_supported"`
	}
	return decode(document, &auth) == nil &&
		(auth.Method == "none" || slices.Contains(auth.Methods, "none") || auth.Method == "" && len(auth.Methods) == 0)
}

func hasPlainPath(u *url.URL) bool {
	trimmed := strings.TrimSuffix(u.Path, "/")
	return trimmed != "" && path.Clean(trimmed) == trimmed
}

func unusable(why string) error {
	return fail("invalid_client", "The harness's metadata document cannot be used. %s", why)
}
