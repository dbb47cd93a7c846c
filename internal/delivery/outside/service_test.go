package outside

import (
	"net/url"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
)

func TestOnlyASCIICaseIsIgnoredInAnOrigin(t *testing.T) {
	t.Parallel()
	s := service{url: &url.URL{Scheme: "https", Host: "api.example"}}
	for endpoint, isOwn := range map[string]bool{"https://API.example:443/a2a": true, "https://ap\u0130.example/a2a": false} {
		card := &sdk.AgentCard{SupportedInterfaces: []*sdk.AgentInterface{{URL: endpoint}}}
		if err := s.keepOwnEndpoints(card); (err == nil) != isOwn {
			t.Errorf("%s: got %v", endpoint, err)
		}
	}
}
