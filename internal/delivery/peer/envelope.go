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
	maxItems         = 100
)

// The kinds of item.
const (
	kindMessage = "message"
	kindContact = "contact"
	kindReceipt = "receipt"
	kindTask    = "task"
)

// states are those that each kind of item may have.
var states = map[string][]string{
	kindMessage: {"", "submitted", "working", "input-required", "completed", "failed", "rejected", "canceled"},
	kindContact: {"ask", "accept", "end"},
	kindReceipt: {"delivered", "refused"},
	kindTask:    {"submitted", "working", "input-required", "completed", "failed", "rejected", "canceled"},
}

// Envelope is what one request carries.
type Envelope struct {
	Items []Item `json:"letters"`
}

// Item is one thing that a server tells another, which the protocol calls a letter. Its addresses all have
// their hosts, and a thread, a message or a task is named by the host where it began, a slash, and its id there.
type Item struct {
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

// Answers has one for each item of a request, in order.
type Answers struct {
	Answers []message.Answer `json:"answers"`
}

// ParseEnvelope reads what a request says. It refuses what no honest server could send. A fault in
// one item is for Check, so that it keeps no other from arriving.
func ParseEnvelope(data []byte) (e Envelope, err error) {
	if len(data) > MaxEnvelopeBytes {
		return e, refusal.New(refusal.TooLarge, "The envelope is larger than the limit of %d MiB.", MaxEnvelopeBytes>>20)
	}
	// Each entry of a list takes far more memory than its two bytes, so they are counted first.
	if err := overload.CheckShape(data); err != nil {
		return e, err
	}
	if json.Unmarshal(data, &e) != nil || e.Items == nil {
		return Envelope{}, refusal.New(refusal.Invalid, "The envelope is not a JSON object with a list of letters.")
	}
	if len(e.Items) > maxItems {
		return Envelope{}, refusal.New(refusal.TooLarge, "An envelope can have at most %d letters.", maxItems)
	}
	for _, item := range e.Items {
		if len(item.Files) > 0 && (len(e.Items) > 1 || item.Kind != kindMessage) {
			return Envelope{}, refusal.New(refusal.Invalid, "Only a message has files, and it must then be alone in its envelope.")
		}
		if len(item.Files) > message.MaxFiles || slices.ContainsFunc(item.Files, func(f message.ArrivingFile) bool { return f.Size < 0 || f.Size > file.MaxBytes }) {
			return Envelope{}, refusal.New(refusal.TooLarge, "A message can have at most %d files of %d MiB each.", message.MaxFiles, file.MaxBytes>>20)
		}
	}
	return e, nil
}

// Check returns the code with which the server at "to" refuses an item from the server at "from" unread, if any.
func (item Item) Check(from, to string) refusal.Code {
	if len(item.To) > message.MaxRecipients || len(item.Body) > message.MaxBodyBytes {
		return refusal.TooLarge
	}
	isFor := func(one string) bool { return address.HostOf(one) == to }
	if item.ID == uuid.Nil || !slices.Contains(states[item.Kind], item.State) || item.Session < 0 || !item.hasItsFields() ||
		!isAddress(item.From) || address.HostOf(item.From) != from || !slices.ContainsFunc(item.To, isFor) || !all(item.To, isAddress) ||
		!all([]string{item.Thread, item.ReplyTo, item.Message, item.Task}, func(name string) bool { return name == "" || isName(name) }) ||
		!all(item.Files, func(f message.ArrivingFile) bool { return len(f.SHA256) == sha256.Size }) {
		return refusal.Invalid
	}
	return ""
}

func (item Item) hasItsFields() bool {
	switch item.Kind {
	case kindContact:
		return len(item.To) == 1
	case kindReceipt:
		return len(item.To) == 1 && item.Message != ""
	case kindTask:
		return len(item.To) == 1 && item.Task != "" && (item.State != "working" || item.Session > 0)
	}
	isAgent := strings.Contains(item.From, "/")
	opensTask := item.State == message.Submitted
	return item.Thread != "" && isAgent == (item.Session > 0) && (isAgent || !item.Approved && !item.Outside) && (item.Approved || !item.Edited) &&
		(item.State == "" || opensTask == (item.Task == ""))
}

func (item Item) fileBytes() (total int64) {
	for _, f := range item.Files {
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
