package a2a

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2acompat/a2av0"
	"github.com/a2aproject/a2a-go/v2/a2asrv"
	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/jsonio"
)

// A card has no metadata, so its score and flags are the parameters of an extension.
const screeningExtension = "urn:parley:screening"

// serveCard needs no token, but one can show the card of an agent that is not open.
func (t *Transport) serveCard(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "no-store")
	encoded, err := t.encodedCard(r)
	if err != nil {
		t.turnAway(w, r, err)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	// No shared cache may keep it, since the owner can hide it at any time.
	w.Header().Set("Cache-Control", "private, max-age=60")
	w.Header().Add("Vary", "Authorization, "+sdk.SvcParamVersion)
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(encoded)))
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(encoded))
}

func (t *Transport) encodedCard(r *http.Request) (encoded []byte, err error) {
	ctx := r.Context()
	var me *caller.Caller
	if r.Header.Get("Authorization") != "" {
		if me, err = t.Gate.Bearer(r, caller.A2A); err != nil {
			return nil, err
		} else if err = me.Check(ctx); err != nil {
			return nil, err
		}
	}
	address, err := addressedAgent(r)
	if err != nil {
		return nil, err
	}
	card, err := t.card(ctx, me, address)
	if err != nil {
		return nil, err
	} else if strings.HasPrefix(askedVersion(r), "1") {
		return json.Marshal(card, jsonio.Stable)
	}
	return inBothVersions(ctx, card)
}

// inBothVersions is for a client that names no version. The SDK's form for that gives security
// schemes that its own 1.0 client cannot read, so their 1.0 fields are added.
func inBothVersions(ctx context.Context, card *sdk.AgentCard) ([]byte, error) {
	old, err := a2av0.NewStaticAgentCardProducer(card).(a2asrv.AgentCardJSONProducer).CardJSON(ctx)
	if err != nil {
		return nil, err
	}
	schemes, err := json.Marshal(map[string]any{"securitySchemes": card.SecuritySchemes}, jsonio.Stable)
	if err != nil {
		return nil, err
	}
	var both, current map[string]any
	if err := errors.Join(json.Unmarshal(old, &both), json.Unmarshal(schemes, &current)); err != nil {
		return nil, err
	}
	for name, scheme := range both["securitySchemes"].(map[string]any) {
		maps.Copy(scheme.(map[string]any), current["securitySchemes"].(map[string]any)[name].(map[string]any))
	}
	return json.Marshal(both, jsonio.Stable)
}

func (handler) GetExtendedAgentCard(context.Context, *sdk.GetExtendedAgentCardRequest) (*sdk.AgentCard, error) {
	return nil, sdk.NewError(sdk.ErrUnsupportedOperation, "There is no extended card. Ask for the usual one, with your token.")
}

func (t *Transport) card(ctx context.Context, me *caller.Caller, address string) (*sdk.AgentCard, error) {
	written, err := agent.CardOf(ctx, t.Gate, me, address)
	if err != nil {
		return nil, err
	}
	modes := []string{"text/plain", "text/markdown", "application/json", "application/octet-stream"}
	card := &sdk.AgentCard{
		Name:               address,
		Description:        cmp.Or(written.Description, "An AI agent for "+caller.OwnerOf(address)+"."),
		Version:            t.Version,
		Capabilities:       sdk.AgentCapabilities{Streaming: true, PushNotifications: true},
		DefaultInputModes:  modes,
		DefaultOutputModes: modes,
		SecuritySchemes: sdk.NamedSecuritySchemes{
			"token": sdk.HTTPAuthSecurityScheme{Scheme: "Bearer", Description: "The token of one of this server's agents."},
			"oauth": sdk.OAuth2SecurityScheme{
				Description:       "Sign in with this endpoint's URL as the resource.",
				Oauth2MetadataURL: t.URL.String() + "/.well-known/oauth-authorization-server",
				Flows: sdk.AuthorizationCodeOAuthFlow{
					AuthorizationURL: t.URL.String() + "/oauth/authorize", TokenURL: t.URL.String() + "/oauth/token", PKCERequired: true,
					Scopes: map[string]string{caller.ReadScope: "Read tasks", caller.WriteScope: "Send and cancel tasks"},
				},
			},
		},
		SecurityRequirements: sdk.SecurityRequirementsOptions{{"token": {}}, {"oauth": {caller.ReadScope, caller.WriteScope}}},
	}
	safety := written.Screen()
	card.Capabilities.Extensions = []sdk.AgentExtension{{
		URI: screeningExtension, Description: "What screening found in the description and skills, which are the owner's words.",
		Params: map[string]any{"safety_score": safety.Score, "safety_flags": safety.Flags},
	}}
	for _, version := range []sdk.ProtocolVersion{sdk.Version, a2av0.Version} {
		for _, binding := range []sdk.TransportProtocol{sdk.TransportProtocolJSONRPC, sdk.TransportProtocolHTTPJSON} {
			card.SupportedInterfaces = append(card.SupportedInterfaces, &sdk.AgentInterface{URL: t.endpoint(address), ProtocolBinding: binding, ProtocolVersion: version})
		}
	}
	for i, skill := range written.Skills {
		card.Skills = append(card.Skills, sdk.AgentSkill{
			ID: "skill-" + strconv.Itoa(i+1), Name: skill.Name, Description: cmp.Or(skill.Description, skill.Name), Tags: []string{strings.ToLower(skill.Name)},
		})
	}
	if len(card.Skills) == 0 { // A2A requires one
		card.Skills = []sdk.AgentSkill{{ID: "general", Name: "General", Description: "Takes tasks described in plain text.", Tags: []string{"general"}}}
	}
	return card, nil
}
