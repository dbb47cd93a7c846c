package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/go-json-experiment/json"
	"golang.org/x/oauth2"

	"parley/internal/local/harness"
	"parley/internal/refusal"
)

const (
	clientID         = "parley-cli"
	metadataPath     = "/.well-known/oauth-authorization-server"
	maxMetadataBytes = 64 << 10
)

// direct follows no redirect, which could take a code or a token elsewhere.
var direct = &http.Client{
	Timeout:       answerTime,
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

type metadata struct {
	Issuer    string `json:"issuer"`
	Authorize string `json:"authorization_endpoint"`
	Token     string `json:"token_endpoint"`
}

func discover(ctx context.Context, server string) (found metadata, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, server+metadataPath, nil)
	if err != nil {
		return found, err
	}
	response, err := direct.Do(request)
	if err != nil {
		return found, unreachable(server, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || json.UnmarshalRead(io.LimitReader(response.Body, maxMetadataBytes), &found) != nil {
		return found, refusal.New(refusal.Invalid, "%s does not answer as a Parley server does (status %d).", server, response.StatusCode).
			Then("Use the address of the server's first page, with no path.")
	}
	// A server that named another's consent page would be handed the code that was made there.
	issuer, err := harness.ServerURL(found.Issuer)
	if err != nil || !harness.IsSameServer(issuer, server) || !strings.HasPrefix(found.Authorize, issuer+"/") || !strings.HasPrefix(found.Token, issuer+"/") {
		return found, refusal.New(refusal.Invalid, "The server at %s says that its address is %.200q.", server, found.Issuer).
			Then("Sign in to that address if you trust it, or correct the server's --url.")
	}
	return found, nil
}

func oauthConfig(authorize, token string) *oauth2.Config {
	return &oauth2.Config{
		ClientID: clientID, Scopes: []string{"parley:read", "parley:write"},
		Endpoint: oauth2.Endpoint{AuthURL: authorize, TokenURL: token, AuthStyle: oauth2.AuthStyleInParams},
	}
}

// renew replaces a login whose access token was turned away. Of the processes that share it, one
// refreshes and the others find its result, so a refresh token is never presented twice.
func (h Home) renew(ctx context.Context, stale Login) (Login, error) {
	return update(ctx, h.PathOf(stale), func(saved *Login) error {
		if saved.AccessToken == "" {
			return notSignedIn(Choice{Server: stale.Server, Agent: stale.Agent})
		} else if saved.AccessToken != stale.AccessToken {
			return nil
		}
		// Once the request has left, its answer holds the only good refresh token.
		ctx := context.WithValue(context.WithoutCancel(ctx), oauth2.HTTPClient, direct)
		token, err := oauthConfig("", saved.TokenEndpoint).TokenSource(ctx, &oauth2.Token{RefreshToken: saved.RefreshToken}).Token()
		if failed, ok := errors.AsType[*oauth2.RetrieveError](err); ok && failed.ErrorCode == "invalid_grant" {
			return refusal.New(refusal.Unauthenticated, "The sign-in of %s has expired or was revoked.", saved.Agent).
				Then(`Run "parley login %s".`, saved.Server)
		} else if err != nil {
			return tokenFailure(err)
		}
		saved.AccessToken, saved.RefreshToken = token.AccessToken, token.RefreshToken
		return nil
	})
}

func tokenFailure(err error) error {
	if failed, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return fmt.Errorf("the server gave no token: %s", cmp.Or(failed.ErrorDescription, failed.Response.Status))
	}
	return err
}
