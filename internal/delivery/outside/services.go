package outside

import (
	"context"
	"net/http"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	lru "github.com/hashicorp/golang-lru/v2"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/delivery/egress"
	"parley/internal/overload"
)

const (
	// CallsAtOnce is how many threads a node works on at a time. An agent and an account get only a
	// share, so that slow services leave room for the others.
	CallsAtOnce  = 256
	agentShare   = 4
	accountShare = 16

	// Files go inside a call, in both directions.
	maxFileBytes     = 10 << 20
	maxResponseBytes = 16 << 20

	cachedCards = 200
	cardLife    = 5 * time.Minute
)

// Services calls outside agents' services, for their owners and for the outbox.
type Services struct {
	gate     *caller.Gate
	relay    *message.Relay
	sessions *agent.Sessions
	egress   egress.Options
	client   *http.Client

	cards            *lru.Cache[string, cachedCard] // by the link's nonce
	agents, accounts *overload.Budget
}

type cachedCard struct {
	*sdk.AgentCard
	readAt time.Time
}

// New returns services whose calls pass the outbound guard, and take at most wait each.
func New(gate *caller.Gate, relay *message.Relay, sessions *agent.Sessions, guard egress.Options, wait time.Duration) *Services {
	guard.PlainLoopback, guard.MaxResponse = true, maxResponseBytes
	client := egress.New(guard)
	client.Timeout = wait
	cards, _ := lru.New[string, cachedCard](cachedCards) // fails only for a size below 1
	return &Services{
		gate: gate, relay: relay, sessions: sessions, egress: guard, client: client, cards: cards,
		agents: overload.NewBudget("calls", CallsAtOnce, agentShare), accounts: overload.NewBudget("calls", CallsAtOnce, accountShare),
	}
}

func (s *Services) cardOf(ctx context.Context, at *service) (*sdk.AgentCard, error) {
	if card, ok := s.cards.Get(at.link.Nonce); ok && time.Since(card.readAt) < cardLife {
		return card.AgentCard, nil
	}
	card, err := at.readCard(ctx)
	if err != nil {
		return nil, err
	}
	// Only what a call needs is kept, since a card can be large.
	card = &sdk.AgentCard{SupportedInterfaces: card.SupportedInterfaces, SecuritySchemes: card.SecuritySchemes}
	s.cards.Add(at.link.Nonce, cachedCard{card, time.Now()})
	return card, nil
}
