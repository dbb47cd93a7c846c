// Package federation is the HTTP endpoint for other Parley servers. It only translates.
package federation

import (
	"bufio"
	"errors"
	"hash/maphash"
	"math"
	"net/http"
	"strings"

	"parley/internal/delivery/peer"
	"parley/internal/jsonio"
	"parley/internal/overload"
	"parley/internal/refusal"
)

// A server posts one request at a time. Each that is under way can hold a database connection, and be
// storing files that the server's quota has yet to count. The rest of these are for those whose link was cut.
const requestsAtOnce = 4

type transport struct {
	exchange *peer.Exchange
	limits   *overload.Limits
	requests *overload.Budget
	seed     maphash.Seed
}

// Mount adds the endpoint's two routes.
func Mount(mux *http.ServeMux, exchange *peer.Exchange, limits *overload.Limits) {
	t := transport{exchange, limits, overload.NewBudget("requests", math.MaxInt64, requestsAtOnce), maphash.MakeSeed()}
	mux.HandleFunc("GET "+peer.KeysPath, func(w http.ResponseWriter, r *http.Request) {
		keys, err := exchange.PublicKeys(r.Context())
		answer(w, r, keys, err)
	})
	mux.HandleFunc("POST "+peer.ItemsPath, func(w http.ResponseWriter, r *http.Request) {
		answers, err := t.receive(r)
		answer(w, r, answers, err)
	})
}

func (t transport) receive(r *http.Request) (peer.Answers, error) {
	_, signature, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	origin, err := t.exchange.Identify(r.Context(), signature)
	if err != nil {
		return peer.Answers{}, err
	}
	// A server has an account's share of the memory for requests.
	share, size := int64(maphash.String(t.seed, origin.Host())>>1), int64(peer.MaxEnvelopeBytes)
	if r.ContentLength >= 0 {
		size = min(size, r.ContentLength)
	}
	if t.requests.Take(share, 1) != nil {
		return peer.Answers{}, refusal.AccountBusy("Your server has too many requests under way here.")
	}
	defer t.requests.Give(share, 1)
	if err := t.limits.Small.Take(share, size); err != nil {
		return peer.Answers{}, err
	}
	defer t.limits.Small.Give(share, size)
	body := bufio.NewReader(r.Body)
	envelope, err := firstLine(body)
	if err != nil {
		return peer.Answers{}, err
	}
	return t.exchange.Receive(r.Context(), origin, envelope, body)
}

func firstLine(body *bufio.Reader) (line []byte, err error) {
	for len(line) <= peer.MaxEnvelopeBytes {
		part, err := body.ReadSlice('\n')
		if line = append(line, part...); err == nil {
			return line[:len(line)-1], nil
		} else if !errors.Is(err, bufio.ErrBufferFull) {
			return nil, refusal.New(refusal.Invalid, "The envelope was cut short, or has no line feed after it.")
		}
	}
	return nil, overload.TooLarge(peer.MaxEnvelopeBytes)
}

func answer(w http.ResponseWriter, r *http.Request, result any, err error) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	if err != nil {
		refused := refusal.From(r.Context(), err)
		w.WriteHeader(peer.StatusOf(refused))
		result = map[string]any{"error": refused}
	}
	_ = jsonio.WriteLine(w, result) // the peer may have gone
}
