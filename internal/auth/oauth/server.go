// Package oauth is the OAuth 2.1 authorization server that harnesses sign in through.
//
// Every client is public: PKCE and the person's consent protect a sign-in, and a client's name
// proves nothing. Consent makes one connection, which keeps its id through every refresh. The
// consent page itself is part of the website.
package oauth

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/keyring"
)

// The endpoints. The website serves the first.
const (
	AuthorizePath = "/oauth/authorize"
	tokenPath     = "/oauth/token" //nolint:gosec // a path
	registerPath  = "/oauth/register"
	revokePath    = "/oauth/revoke"
)

// Settings are the operator's choices.
type Settings struct {
	TokenLifetime        time.Duration `help:"How long an OAuth access token lasts, up to 24h." default:"1h"`
	RefreshGrace         time.Duration `help:"How long a used refresh token still gets the same successor. 0 is strict." default:"60s"`
	Clients              string        `help:"JSON file of pre-registered OAuth clients." placeholder:"FILE"`
	OfferClientDocuments bool          `help:"Tell harnesses to use Client ID Metadata Documents. This server must then be able to reach the internet."`
}

// Server issues codes and tokens.
type Server struct {
	settings  Settings
	issuer    *url.URL
	db        db.Scope
	ring      *keyring.Ring
	known     map[string]Client
	documents *documents
}

// New returns the server for the public address issuer. It fetches metadata documents with outbound.
func New(settings Settings, issuer *url.URL, database *db.DB, ring *keyring.Ring, outbound *http.Client) (*Server, error) {
	if settings.TokenLifetime < time.Second || settings.TokenLifetime > 24*time.Hour {
		return nil, errors.New("--token-lifetime must be from 1s to 24h")
	}
	if settings.RefreshGrace < 0 {
		return nil, errors.New("--refresh-grace cannot be negative")
	}
	known, err := preregistered(settings.Clients)
	if err != nil {
		return nil, fmt.Errorf("--clients: %w", err)
	}
	return &Server{settings: settings, issuer: issuer, db: database.Anonymous(), ring: ring, known: known, documents: newDocuments(outbound)}, nil
}

// Mount adds every endpoint but the consent page to mux.
func (s *Server) Mount(mux *http.ServeMux) {
	mux.Handle("/.well-known/oauth-authorization-server", endpoint(http.MethodGet, http.StatusOK, s.describeServer))
	mux.Handle(caller.ResourceMetadataPath, endpoint(http.MethodGet, http.StatusOK, s.describeResource))
	mux.Handle(caller.ResourceMetadataPath+"/", endpoint(http.MethodGet, http.StatusOK, s.describeResource))
	mux.Handle(registerPath, endpoint(http.MethodPost, http.StatusCreated, s.register))
	mux.Handle(tokenPath, endpoint(http.MethodPost, http.StatusOK, s.token))
	mux.Handle(revokePath, endpoint(http.MethodPost, http.StatusOK, s.revoke))
}
