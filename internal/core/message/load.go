package message

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/keyring"
)

// stored is a message as the database returns it.
type stored struct {
	Message
	states              []struct{ To, State string }
	pending             []string // for a person: "unread", and each address for which it waits in requests
	own, opening        sealedSubject
	body, files, reason []byte
}

// sealedSubject is a message's subject with what is needed to open it.
type sealedSubject struct {
	id               uuid.UUID
	author           string
	vault            int64
	wrapped, subject []byte
}

func scanStored(row pgx.CollectableRow) (*stored, error) {
	s := new(stored)
	m := &s.Message
	err := row.Scan(&m.position, &m.Wake, &m.ID, &m.Thread, &m.ReplyTo, &m.Project,
		&m.SentAt, &m.NoReply, &m.Label.Author, &m.Label.Session, &m.Label.Approved, &m.Label.Edited, &m.Label.Outside, &m.Label.Relation,
		&m.State, &m.SafetyScore, &m.SafetyFlags, &m.Task, &s.states, &s.pending,
		&s.own.vault, &s.own.wrapped, &s.own.subject, &s.files, &s.reason, &s.body,
		&s.opening.id, &s.opening.author, &s.opening.vault, &s.opening.subject, &s.opening.wrapped)
	s.own.id = m.ID
	return s, err
}

// load runs a query made by selectMessages, and opens as many messages as fit.
func load(ctx context.Context, me *caller.Caller, size Size, query selection, args ...any) (Page, error) {
	return loadAfter(ctx, me, "enter()", size, query, args...)
}

// loadAfter is load, opening with another call that checks the credential.
func loadAfter(ctx context.Context, me *caller.Caller, opening string, size Size, query selection, args ...any) (page Page, err error) {
	maxBytes := int64(math.MaxInt64)
	if size.Bytes > 0 {
		maxBytes = int64(size.Bytes)
	}
	var rows []*stored
	err = me.DB.ReadAfter(ctx, opening, func(batch *pgx.Batch) {
		batch.Queue(query.sql(me), append([]any{me.Party, me.Account, maxBytes}, args...)...).Query(func(result pgx.Rows) (err error) {
			rows, err = pgx.CollectRows(result, scanStored)
			return err
		})
	})
	if err != nil {
		return page, err
	}
	slices.SortStableFunc(rows, func(a, b *stored) int { return cmp.Compare(a.position, b.position) })
	page.Messages = make([]Message, 0, len(rows))
	for i := range rows {
		if i == size.Messages || rows[i].body == nil || maxBytes < 0 {
			break
		}
		maxBytes -= int64(len(rows[i].body))
		if err := rows[i].open(ctx, me); err != nil {
			return page, fmt.Errorf("opening message %s: %w", rows[i].ID, err)
		}
		page.Messages = append(page.Messages, rows[i].Message)
	}
	page.Messages, _ = size.fit(page.Messages)
	page.More = len(page.Messages) < len(rows)
	return page, noteTaskStates(ctx, me, page.Messages)
}

func (s *stored) open(ctx context.Context, me *caller.Caller) (err error) {
	if s.key, s.Subject, err = s.own.open(ctx, me); err != nil {
		return err
	}
	if s.opening.subject != nil {
		s.SubjectBy = s.opening.author
		if _, s.Subject, err = s.opening.open(ctx, me); err != nil {
			return err
		}
	}
	if s.Body, err = openText(s.key, s.ID, fieldBody, s.body); err != nil {
		return err
	}
	if s.RejectReason, err = openText(s.key, s.ID, fieldReason, s.reason); err != nil {
		return err
	}
	if s.files != nil {
		if s.Files, err = keyring.JSON[[]File](s.key.Open(s.ID, fieldFiles, s.files)); err != nil {
			return err
		}
	}

	s.SentAt = s.SentAt.UTC().Truncate(time.Millisecond)
	s.Label.Kind, s.Label.SpeaksFor = "person", caller.OwnerOf(s.Label.Author)
	if s.Label.SpeaksFor != s.Label.Author {
		s.Label.Kind = "agent"
		if s.Label.Relation == "owner" {
			s.Label.Relation = "own_agent"
		}
	}
	for _, mark := range s.pending {
		if mark == "unread" {
			s.Unread = true
		} else {
			s.WaitingFor = append(s.WaitingFor, mark)
		}
	}
	for _, delivery := range s.states {
		if address.IsRemote(delivery.To) && delivery.State != "no_grant" {
			s.Recipients = append(s.Recipients, remoteRecipient(delivery.State, delivery.To, me))
			continue
		}
		recipient := recipientIn(delivery.State, delivery.To, me)
		if recipient.State = delivery.State; recipient.Code != "" {
			recipient.State = recipient.Outcome
		}
		s.Recipients = append(s.Recipients, recipient)
	}
	return nil
}

func (s sealedSubject) open(ctx context.Context, me *caller.Caller) (key *keyring.Key, subject string, err error) {
	vault, err := me.VaultOf(ctx, s.vault)
	if err != nil {
		return nil, "", err
	}
	if key, err = vault.UnwrapKey(s.id, s.wrapped); err != nil {
		return nil, "", err
	}
	subject, err = openText(key, s.id, fieldSubject, s.subject)
	return key, subject, err
}

func openText(key *keyring.Key, id uuid.UUID, field string, sealed []byte) (string, error) {
	if sealed == nil {
		return "", nil
	}
	text, err := key.Open(id, field, sealed)
	return string(text), err
}
