package admin

import (
	"context"
	"net/url"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/input/address"
	"parley/internal/refusal"
)

// Peer is all that an admin sees of another server.
type Peer struct {
	Host       string    `json:"host"`
	State      string    `json:"state"` // listed, blocked, or open if only --federation open lets it in
	Queued     int64     `json:"queued"`
	SentAt     time.Time `json:"sent_at,omitzero"`
	ReceivedAt time.Time `json:"received_at,omitzero"`
	FailedAt   time.Time `json:"failed_at,omitzero"`
	Failure    string    `json:"failure,omitzero"`
	IsFailing  bool      `json:"is_failing"`
}

// PeerList is the servers that this one knows of.
type PeerList struct {
	IsOpen bool   `json:"is_open"`
	Peers  []Peer `json:"peers"`
}

// Peers lists the servers that are listed or blocked, and those that an open server has met.
func Peers(ctx context.Context, me *caller.Caller) (list PeerList, err error) {
	err = me.DB.Call(ctx, &list, "list_peers()")
	return list, err
}

// ReadPeer reads a server's URL or host. With a host alone the scheme is nil, which means https or what it was.
func ReadPeer(typed string) (scheme *string, host string, err error) {
	given, host, err := address.Server(typed)
	if given == "http" && !egress.IsLoopback((&url.URL{Host: host}).Hostname()) {
		err = refusal.New(refusal.Invalid, "Only a server on this machine can be reached by plain HTTP.").Then("Write https://%s.", host)
	}
	return db.Null(given), host, err
}

// SetPeer does one of add, block or remove.
func SetPeer(ctx context.Context, me *caller.Caller, act, typed string) error {
	scheme, host, err := ReadPeer(typed)
	if err != nil {
		if _, notAdmin := Peers(ctx, me); notAdmin != nil {
			return notAdmin
		}
		return err
	}
	return me.DB.Call(ctx, nil, "set_peer($1, $2, $3)", act, host, scheme)
}
