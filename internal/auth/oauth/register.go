package oauth

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/auth/secret"
	"parley/internal/auth/signin"
	"parley/internal/keyring"
)

const metadataField = "client metadata"

var errUnknownClient = &failure{"invalid_client", "This server does not know the harness, or its registration has expired.", http.StatusUnauthorized}

// registration is the reply. It states what the client got, whatever it asked for.
type registration struct {
	Client
	IssuedAt      int64    `json:"client_id_issued_at"`
	AuthMethod    string   `json:"token_endpoint_auth_method"`
	GrantTypes    []string `json:"grant_types"`
	ResponseTypes []string `json:"response_types"`
}

func (s *Server) register(r *http.Request) (any, error) {
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, err
	}
	var client Client
	if err != nil || decode(body, &client) != nil {
		return nil, fail("invalid_client_metadata", "Send a JSON object in which redirect_uris is a list of strings and client_name is a string.")
	}
	if err := client.check(); err != nil {
		return nil, err
	}
	client.ID = secret.New(secret.Client)
	metadata, err := json.Marshal(client)
	if err != nil {
		return nil, err
	}
	sealed := metadataKey(client.ID).Seal(uuid.Nil, metadataField, metadata)
	err = s.db.Call(r.Context(), nil, "register_client($1, $2, $3)", digest(client.ID), sealed, signin.Network(r))
	return registration{client, time.Now().Unix(), "none", grantTypes, responseTypes}, err
}

func (s *Server) registered(ctx context.Context, id string) (client Client, err error) {
	var sealed []byte
	if err := s.db.Call(ctx, &sealed, "registered_client($1)", digest(id)); err != nil {
		return client, err
	}
	if sealed == nil {
		return client, errUnknownClient
	}
	metadata, err := metadataKey(id).Open(uuid.Nil, metadataField, sealed)
	if err != nil {
		return client, err
	}
	err = json.Unmarshal(metadata, &client)
	return client, err
}

// metadataKey comes from the client's random id, which the database never sees.
func metadataKey(id string) *keyring.Key {
	key, _ := keyring.KeyFrom(digest(metadataField + " " + id)) // fails only for another length
	return key
}
