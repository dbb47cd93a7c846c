package outside

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"unicode"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/go-json-experiment/json"

	"parley/internal/delivery/egress"
	"parley/internal/jsonio"
)

// service makes the calls to one link's service, one at a time.
type service struct {
	link    Link
	url     *url.URL
	guarded *http.Client
	// keyHeader is set if the card wants the credential in a header of its own.
	keyHeader string
	status    int // of the latest response, which the SDK's errors do not all carry
	// wasConnected is whether the latest request got as far as a connection.
	wasConnected atomic.Bool
}

func (s *Services) at(link Link) (*service, error) {
	// The SDK would read a file: URL from this machine's disk.
	if err := egress.CheckURL(link.URL, s.egress); err != nil {
		return nil, err
	}
	parsed, err := url.Parse(link.URL)
	return &service{link: link, url: parsed, guarded: s.client}, err
}

// originOf lower-cases ASCII only. U+0130 would become an i, though a host with it is another domain.
func originOf(u *url.URL) string {
	usualPort := map[string]string{"http": "80", "https": "443"}[u.Scheme]
	host := strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII {
			return r
		}
		return unicode.ToLower(r)
	}, u.Hostname())
	return u.Scheme + "://" + host + ":" + cmp.Or(u.Port(), usualPort)
}

var errElsewhere = &problem{isLasting: true,
	text: "Its card names no endpoint at the scheme, host and port of its URL, and Parley sends nothing to any other."}

// RoundTrip is the only place that adds the credential, and lets nothing go to another origin.
func (s *service) RoundTrip(request *http.Request) (*http.Response, error) {
	s.status = 0
	s.wasConnected.Store(false)
	if originOf(request.URL) != originOf(s.url) {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, errElsewhere
	}
	request = request.Clone(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { s.wasConnected.Store(true) },
	}))
	switch credential := s.link.Credential; {
	case credential == "":
	case s.keyHeader != "":
		request.Header.Set(s.keyHeader, credential)
	case strings.HasPrefix(credential, "Basic "):
		request.Header.Set("Authorization", credential)
	default:
		request.Header.Set("Authorization", "Bearer "+credential)
	}
	response, err := s.guarded.Transport.RoundTrip(request)
	if err == nil {
		s.status = response.StatusCode
	}
	return response, err
}

func (s *service) httpClient() *http.Client {
	client := *s.guarded
	client.Transport = s
	return &client
}

// readCard takes the URL as that of a service, of its card, or of an endpoint that the host's card names.
func (s *service) readCard(ctx context.Context) (*sdk.AgentCard, error) {
	resolver := agentcard.Resolver{Client: s.httpClient(), CardParser: parseCard}
	atRoot := (&url.URL{Scheme: s.url.Scheme, Host: s.url.Host, Path: a2asrv.WellKnownAgentCardPath}).String()
	places := []string{s.url.JoinPath(a2asrv.WellKnownAgentCardPath).String(), s.link.URL, atRoot}
	if strings.HasSuffix(s.url.Path, ".json") {
		places = places[1:2]
	} else if strings.Trim(s.url.Path, "/") == "" {
		places = places[:1]
	}
	isGiven := func(i *sdk.AgentInterface) bool {
		return strings.TrimRight(i.URL, "/") == strings.TrimRight(s.link.URL, "/")
	}
	failure := &problem{text: "There is no A2A card at its URL."}
	for i, place := range places {
		card, err := resolver.Resolve(ctx, place, agentcard.WithRequestHeader(sdk.SvcParamVersion, string(sdk.Version)))
		if err != nil {
			if p := s.explain(err); p.isOutage {
				return nil, p
			} else if p.isLasting && !failure.isLasting {
				failure = p
			}
		} else if len(card.SupportedInterfaces) > 0 && (i < 2 || slices.ContainsFunc(card.SupportedInterfaces, isGiven)) {
			return card, s.keepOwnEndpoints(card)
		}
	}
	return nil, failure
}

func parseCard(body []byte) (*sdk.AgentCard, error) {
	card, err := agentcard.DefaultCardParser(body)
	if err != nil || len(card.SupportedInterfaces) == 0 {
		if card, err = a2av0.NewAgentCardParser()(body); err != nil {
			return nil, err
		}
	}
	card.SupportedInterfaces = slices.DeleteFunc(card.SupportedInterfaces, func(i *sdk.AgentInterface) bool { return i == nil })
	// In 0.3 a card that names no binding means JSON-RPC, which the SDK's parser overlooks.
	var old struct{ URL string }
	if len(card.SupportedInterfaces) == 0 && json.Unmarshal(body, &old, jsonio.AnyCase) == nil && old.URL != "" {
		card.SupportedInterfaces = []*sdk.AgentInterface{{URL: old.URL, ProtocolBinding: sdk.TransportProtocolJSONRPC, ProtocolVersion: a2av0.Version}}
	}
	return card, nil
}

func (s *service) keepOwnEndpoints(card *sdk.AgentCard) error {
	card.SupportedInterfaces = slices.DeleteFunc(card.SupportedInterfaces, func(i *sdk.AgentInterface) bool {
		endpoint, err := url.Parse(i.URL)
		return err != nil || originOf(endpoint) != originOf(s.url)
	})
	if len(card.SupportedInterfaces) == 0 {
		return errElsewhere
	}
	return nil
}

func (s *service) connect(ctx context.Context, card *sdk.AgentCard) (*a2aclient.Client, error) {
	s.keyHeader = keyHeaderOf(card)
	via := s.httpClient()
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithDefaultsDisabled(),
		a2aclient.WithJSONRPCTransport(via), a2aclient.WithRESTTransport(via),
		a2av0.WithJSONRPCTransport(a2av0.JSONRPCTransportConfig{Client: via}), a2av0.WithRESTTransport(a2av0.RESTTransportConfig{Client: via}))
	if err != nil {
		return nil, &problem{text: "Its card offers neither JSON-RPC nor REST, in A2A 1.0 or 0.3.", isLasting: true}
	}
	return client, nil
}

// keyHeaderOf is empty unless an API key is the only way in that the card offers.
func keyHeaderOf(card *sdk.AgentCard) (header string) {
	for _, name := range slices.Sorted(maps.Keys(card.SecuritySchemes)) {
		key, isKey := card.SecuritySchemes[name].(sdk.APIKeySecurityScheme)
		if !isKey {
			return ""
		} else if key.Location == sdk.APIKeySecuritySchemeLocationHeader {
			header = cmp.Or(header, key.Name)
		}
	}
	return header
}
