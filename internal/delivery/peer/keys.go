package peer

import (
	"context"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/refusal"
)

const (
	// A key that its server no longer publishes stops counting within this.
	keyLifetime = 5 * time.Minute
	// Anyone can claim to be a server, so claims must not make this one call it again and again.
	refetchAfter  = time.Second
	cachedServers = 1000
	// Listed servers do not count towards this, so strangers cannot crowd them out.
	keyFetchesAtOnce = 64
)

// keyCache has the keys that other servers publish.
type keyCache struct {
	client   Client
	servers  *lru.Cache[string, *published]
	unlisted *slots
}

type published struct {
	mu        sync.Mutex
	keys      jose.JSONWebKeySet
	err       error
	fetchedAt time.Time
}

func newKeyCache(client Client) keyCache {
	servers, _ := lru.New[string, *published](cachedServers) // fails only for a size below 1
	return keyCache{client, servers, newSlots(keyFetchesAtOnce, 0)}
}

// keysOf fetches a server's keys unless it has keyID from within maxAge. scheme is empty for a server that is not listed.
func (c keyCache) keysOf(ctx context.Context, scheme, host, keyID string, maxAge time.Duration) (jose.JSONWebKeySet, error) {
	c.servers.ContainsOrAdd(host, new(published))
	p, ok := c.servers.Get(host)
	if !ok {
		p = new(published)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if age := time.Since(p.fetchedAt); age < refetchAfter || age < maxAge && p.keys.Key(keyID) != nil {
		return p.keys, p.err
	}
	// The answer is kept for others, so it must not depend on whether this caller stays.
	ctx = context.WithoutCancel(ctx)
	if scheme == "" {
		var held *slot
		ctx, held = c.unlisted.take(ctx)
		defer held.release()
	}
	keys, err := c.client.Keys(ctx, scheme, host)
	if p.keys, p.err, p.fetchedAt = keys, nil, time.Now(); err != nil {
		// Why is left out, or anyone could use this server to look at the network around it.
		p.err = refusal.New(keysNotLoaded, "This server cannot fetch your server's keys.").Then("Check that it can reach %s.", host+KeysPath)
	}
	return p.keys, p.err
}
