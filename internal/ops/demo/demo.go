// Package demo fills an empty server with a made-up team at a made-up seed shop, Larkspur.
//
// Everything after the cast goes the way that a user's would: people sign in, and each message
// passes the permission rules and the brakes. Only the times are changed afterwards.
package demo

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"strings"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/auth/signin"
	"parley/internal/core/contact"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/ops/cast"
	"parley/internal/owner/admin"
	"parley/internal/refusal"
	"parley/internal/server"
)

// Who the visitor is, a colleague to be in a second window, and the agent that is theirs to connect.
const (
	Visitor    = "@ana"
	Colleague  = "@ben"
	SpareAgent = "@ana/yours"
)

const sharedProject = "ana/checkout"

//go:embed cast.json
var castFile []byte

// stage is a server with its cast signed in.
type stage struct {
	store   *server.Store
	node    *server.Server
	callers map[string]*caller.Caller
}

// Fill stores the people, their conversations and a queue for the Visitor, and returns the credentials.
func Fill(ctx context.Context, store *server.Store, node *server.Server) (credentials cast.Credentials, err error) {
	people, err := cast.Parse(castFile)
	if err != nil {
		return credentials, err
	}
	if credentials, err = people.Seed(ctx, store.Jobs, store.Ring); err != nil {
		return credentials, err
	}
	s := stage{store: store, node: node, callers: map[string]*caller.Caller{}}
	if err := s.signIn(ctx, credentials); err != nil {
		return credentials, err
	}
	for _, c := range conversations() {
		if err := s.play(ctx, c); err != nil {
			return credentials, fmt.Errorf("the sample conversation %q: %w", c.opening.Subject, err)
		}
	}
	if err := s.addTasks(ctx); err != nil {
		return credentials, err
	}
	if err := s.finishProject(ctx); err != nil {
		return credentials, err
	}
	if err := project.Invite(ctx, s.callers["@cyd"], "cyd/on-call", Visitor); err != nil {
		return credentials, err
	}
	if _, err := contact.Request(ctx, s.callers["@eli"], Visitor); err != nil {
		return credentials, err
	}
	return credentials, s.addNewcomer(ctx)
}

func (s stage) signIn(ctx context.Context, credentials cast.Credentials) (err error) {
	for person, password := range credentials.Passwords {
		cookie, err := signin.WithPassword(ctx, s.node.Gate, person, password, "demo")
		if err != nil {
			return err
		}
		if s.callers[person], err = s.node.Gate.Person(ctx, cookie); err != nil {
			return err
		}
	}
	for agent, token := range credentials.Tokens {
		if agent == SpareAgent {
			continue // its page waits for its first call
		}
		if s.callers[agent], err = s.node.Gate.Agent(ctx, token, caller.MCP); err != nil {
			return err
		}
	}
	return nil
}

func (s stage) play(ctx context.Context, c conversation) error {
	draft := c.opening
	for _, l := range c.lines {
		author, session, _ := strings.Cut(l.voice, "#")
		me := s.callers[author]
		draft.Body, draft.Uploads, draft.NoReply = l.body, l.files, l.noReply
		if me.IsAgent() {
			var err error
			if draft.Session, err = s.node.Sessions.Open(ctx, me, session); err != nil {
				return err
			}
		}
		sent, err := s.node.Relay.Send(ctx, me, draft)
		if c.endsPaused && refusal.Is(err, "paused") {
			return nil
		} else if err != nil {
			return err
		}
		if _, err := s.store.Jobs.Exec(ctx, `
			WITH aged AS (UPDATE messages SET sent_at = now() - $2::integer * interval '1 minute' WHERE id = $1 RETURNING sent_at)
			UPDATE participants SET active_at = (SELECT sent_at FROM aged) WHERE last_message_id = $1`, sent.ID, l.minutesAgo); err != nil {
			return err
		}
		if l.pinned {
			if _, err := message.Mark(ctx, me, []uuid.UUID{sent.ID}, "pinned", draft.Session); err != nil {
				return err
			}
		}
		if c.seen {
			if err := message.See(ctx, s.callers[Visitor], sent.ID); err != nil {
				return err
			}
		}
		draft = message.Draft{Thread: sent.Thread}
	}
	return nil
}

// finishProject leaves a project that has been renamed and closed.
func (s stage) finishProject(ctx context.Context) error {
	const name = "ana/catalogue"
	if err := s.play(ctx, conversation{opening: message.Draft{Project: name}, seen: true, lines: []line{
		{voice: "@ben", minutesAgo: 9000, body: "The winter catalogue has gone to the printer."},
		{voice: "@ana", minutesAgo: 8990, body: "Then I will close this project. It stays here to read, under its old name too."},
	}}); err != nil {
		return err
	}
	if _, err := project.Rename(ctx, s.callers[Visitor], name, "winter-catalogue"); err != nil {
		return err
	}
	return project.Close(ctx, s.callers[Visitor], name)
}

// addNewcomer signs @dee up with a team invite, and takes all that it offers.
func (s stage) addNewcomer(ctx context.Context) error {
	code, err := admin.MintInvite(ctx, s.callers[Visitor], sharedProject, "Dee, for testing")
	if err != nil {
		return err
	}
	cookie, err := signin.Up(ctx, s.node.Gate, code, "dee", rand.Text())
	if err != nil {
		return err
	}
	dee, err := s.node.Gate.Person(ctx, cookie)
	if err != nil {
		return err
	}
	offer, err := project.OfferTo(ctx, dee)
	if err != nil {
		return err
	}
	return project.TakeOffer(ctx, dee, project.Choices{
		Project: offer.Project, Members: offer.Members, Join: true, Contacts: true, MakeAgent: true, Agent: "tester", Trust: true,
	})
}
