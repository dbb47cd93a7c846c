// Package peer exchanges mail with other Parley servers. docs/federation.md is the protocol.
//
// Nothing here decides who may write to whom. What arrives is stored by the same SQL as local mail,
// under the credential of its author's stand-in. What leaves was queued by that SQL.
package peer

import (
	"crypto/sha256"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/input/address"
	"parley/internal/overload"
	"parley/internal/refusal"
)

// The limits on one request.
const (
	MaxEnvelopeBytes = 2 << 20
	maxLetters       = 100
)

// The kinds of letter.
const (
	kindMessage = "message"
	kindContact = "contact"
	kindReceipt = "receipt"
	kindTask    = "task"
)

// states are those that each kind of letter may have.
var states = map[string][]string{
	kindMessage: {"", "submitted", "working", "input-required", "completed", "failed", "rejected", "canceled"},
	kindContact: {"ask", "accept", "end"},
	kindReceipt: {"delivered", "refused"},
	kindTask:    {"submitted", "working", "input-required", "completed", "failed", "rejected", "canceled"},
}

// Envelope is what one request carries.
type Envelope struct {
	Letters []Letter `json:"letters"`
}

// Letter is one thing that a server tells another. Its addresses all have their hosts, and a thread,
// a message or a task is named by the host where it began, a slash, and its id there.
type Letter struct {
	ID   uuid.UUID `json:"id"`
	Kind string    `json:"kind"`
	From string    `json:"from"`
	To   []string  `json:"to"`

	Thread  string `json:"thread,omitzero"`
	ReplyTo string `json:"reply_to,omitzero"`
	Message string `json:"message,omitzero"`
	Task    string `json:"task,omitzero"`
	State   string `json:"state,omitzero"`

	Session  int32 `json:"session,omitzero"`
	NoReply  bool  `json:"no_reply,omitzero"`
	Approved bool  `json:"approved,omitzero"`
	Edited   bool  `json:"edited,omitzero"`
	Outside  bool  `json:"outside,omitzero"`

	Subject string                 `json:"subject,omitzero"`
	Body    string                 `json:"body,omitzero"`
	Files   []message.ArrivingFile `json:"files,omitzero"`
}

// Answers has one for each letter of a request, in order.
type Answers struct {
	Answers []message.Answer `json:"answers"`
}

// ParseEnvelope reads what a request says. It refuses what no honest server could send. A fault in
// one letter is for Check, so that it keeps no other from arriving.
func ParseEnvelope(data []byte) (e Envelope, err error) {
	if len(data) > MaxEnvelopeBytes {
		return e, refusal.New(refusal.TooLarge, "The envelope is larger than the limit of %d MiB.", MaxEnvelopeBytes>>20)
	}
	// Each entry of a list takes far more memory than its two bytes, so they are counted first.
	if err := overload.CheckShape(data); err != nil {
		return e, err
	}
	if json.Unmarshal(data, &e) != nil || e.Letters == nil {
		return Envelope{}, refusal.New(refusal.Invalid, "The envelope is not a JSON object with a list of letters.")
	}
	if len(e.Letters) > maxLetters {
		return Envelope{}, refusal.New(refusal.TooLarge, "An envelope can have at most %d letters.", maxLetters)
	}
	for _, l := range e.Letters {
		if len(l.Files) > 0 && (len(e.Letters) > 1 || l.Kind != kindMessage) {
			return Envelope{}, refusal.New(refusal.Invalid, "Only a message has files, and it must then be alone in its envelope.")
		}
		if len(l.Files) > message.MaxFiles || slices.ContainsFunc(l.Files, func(f message.ArrivingFile) bool { return f.Size < 0 || f.Size > file.MaxBytes }) {
			return Envelope{}, refusal.New(refusal.TooLarge, "A message can have at most %d files of %d MiB each.", message.MaxFiles, file.MaxBytes>>20)
		}
	}
	return e, nil
}

// Check returns the code with which the server at "to" refuses a letter from the server at "from" unread, if any.
func (l Letter) Check(from, to string) refusal.Code {
	if len(l.To) > message.MaxRecipients || len(l.Body) > message.MaxBodyBytes {
		return refusal.TooLarge
	}
	isFor := func(one string) bool { return address.HostOf(one) == to }
	if l.ID == uuid.Nil || !slices.Contains(states[l.Kind], l.State) || l.Session < 0 || !l.hasItsFields() ||
		!isAddress(l.From) || address.HostOf(l.From) != from || !slices.ContainsFunc(l.To, isFor) || !all(l.To, isAddress) ||
		!all([]string{l.Thread, l.ReplyTo, l.Message, l.Task}, func(name string) bool { return name == "" || isName(name) }) ||
		!all(l.Files, func(f message.ArrivingFile) bool { return len(f.SHA256) == sha256.Size }) {
		return refusal.Invalid
	}
	return ""
}

func (l Letter) hasItsFields() bool {
	switch l.Kind {
	case kindContact:
		return len(l.To) == 1
	case kindReceipt:
		return len(l.To) == 1 && l.Message != ""
	case kindTask:
		return len(l.To) == 1 && l.Task != "" && (l.State != "working" || l.Session > 0)
	}
	isAgent := strings.Contains(l.From, "/")
	opensTask := l.State == message.Submitted
	return l.Thread != "" && isAgent == (l.Session > 0) && (isAgent || !l.Approved && !l.Outside) && (l.Approved || !l.Edited) &&
		(l.State == "" || opensTask == (l.Task == ""))
}

func (l Letter) fileBytes() (total int64) {
	for _, f := range l.Files {
		total += f.Size
	}
	return total
}

// isAddress takes only the one spelling that an address has, so that no two can name one party.
func isAddress(text string) bool {
	parsed, err := address.Parse(text)
	return err == nil && parsed.Host != "" && parsed.String() == text
}

func isName(text string) bool {
	host, id, _ := strings.Cut(text, "/")
	parsed, err := uuid.Parse(id)
	return err == nil && parsed.String() == id && address.IsHost(host)
}

func all[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}
