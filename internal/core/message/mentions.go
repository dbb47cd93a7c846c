package message

import (
	"context"
	"encoding/hex"
	"log/slog"
	"slices"
	"strings"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/core/markdown"
	"parley/internal/db"
	"parley/internal/input/address"
	"parley/internal/input/plaintext"
)

const listedUnreached = 20

// whyUnreached words each reason that the rule unreached_mentions gives.
var whyUnreached = map[string]string{
	"unknown":        "Nobody has this address.",
	"no_seat":        "It has no seat in this project. Its owner can give it one.",
	"no_member":      "They are not a member of this project. Its owner can invite them.",
	"other_server":   "They are on another server, and a project is only for this one. Write to them directly.",
	"unavailable":    "That account cannot get messages at present.",
	"own_block":      "You have blocked that account.",
	"others_session": "A session can be mentioned only within its own account. Mention the agent alone.",
	"no_session":     "That agent has no session of this name.",
	"second_session": "A post goes to one session of an agent, the first that it mentions.",
	"in_code":        "An address in backticks is only text. Write it without them.",
	"not_in_thread":  "They are not in this thread, and a mention adds nobody to it.",
}

// mentions are the addresses in a body.
type mentions struct{ meant, inCode []address.Address }

func mentionsIn(me *caller.Caller, body string) (m mentions) {
	m.meant, m.inCode = markdown.Mentions(body)
	for _, list := range [][]address.Address{m.meant, m.inCode} {
		for i := range list {
			list[i] = list[i].SeenFrom(me.Host())
		}
	}
	return m
}

// forDatabase writes mentions as the rules take them, which never learn a session's name.
func forDatabase(me *caller.Caller, mentioned []address.Address) (written []string) {
	for _, a := range mentioned {
		mention := a.String()
		if a.Session != "" {
			mention += "#" + hex.EncodeToString(agent.SessionHash(me, mention, a.Session))
		}
		written = append(written, mention)
	}
	return written
}

// Unreached is the first of the mentions that reach nobody, and how many more there are.
type Unreached struct {
	Mentions []api.Unreached
	More     int
}

// UnreachedBy says which of a draft's mentions would reach nobody, while it is still being written.
func UnreachedBy(ctx context.Context, me *caller.Caller, d Draft) (Unreached, error) {
	if err := d.checkDestination(me); err != nil {
		return Unreached{}, err
	}
	if err := plaintext.Block("body", d.Body, MaxBodyBytes); err != nil {
		return Unreached{}, err
	}
	d.mentions = mentionsIn(me, d.Body)
	return d.unreached(ctx, me, d.Thread)
}

// addUnreached asks only if some mention is not among the recipients. The message has been stored by
// now, so a failure here must not look like a failure to send.
func (r *Receipt) addUnreached(ctx context.Context, me *caller.Caller, d *Draft) {
	isInDoubt := func(a address.Address) bool {
		to := a.String()
		return a.Session != "" || !slices.ContainsFunc(r.Recipients, func(r Recipient) bool { return r.To == to })
	}
	if d.mentions.inCode == nil && !slices.ContainsFunc(d.mentions.meant, isInDoubt) {
		return
	}
	unreached, err := d.unreached(ctx, me, r.Thread)
	if err != nil {
		slog.WarnContext(ctx, "cannot check a sent message's mentions", "error", err)
		r.Next = strings.TrimSpace(r.Next + " Its mentions could not be checked, so rely on recipients.")
	}
	r.Unreached, r.MoreUnreached = unreached.Mentions, unreached.More
}

func (d *Draft) unreached(ctx context.Context, me *caller.Caller, thread uuid.UUID) (found Unreached, err error) {
	all := slices.Concat(d.mentions.meant, d.mentions.inCode)
	var to []string
	for _, recipient := range d.recipients {
		to = append(to, recipient.String())
	}
	rows, err := db.Rows[struct {
		Place  int
		Reason string
	}](ctx, me.DB, `SELECT * FROM unreached_mentions($1, $2, $3, $4, $5, $6)`,
		db.Null(thread), db.Null(d.Project), to, db.Null(d.Session), forDatabase(me, all), len(d.mentions.meant))
	if err != nil {
		return found, err
	}
	found.More = max(0, len(rows)-listedUnreached)
	var known []string
	for _, row := range rows[:len(rows)-found.More] {
		mentioned := all[row.Place-1]
		one := api.Unreached{Mention: mentioned.String(), Why: whyUnreached[row.Reason]}
		if row.Reason == "unknown" {
			if known == nil {
				if known, err = knownAddresses(ctx, me); err != nil {
					return found, err
				}
			}
			one.Why += didYouMean(one.Mention, known)
		}
		if mentioned.Session != "" {
			one.Mention += "#" + mentioned.Session
		}
		found.Mentions = append(found.Mentions, one)
	}
	return found, nil
}
