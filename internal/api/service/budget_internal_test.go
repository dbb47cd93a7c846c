package service

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"parley/internal/api"
	"parley/internal/auth/caller"
	"parley/internal/core/message"
)

func TestEveryOperationHasAHandler(t *testing.T) {
	for _, operation := range api.Operations {
		if handlers[operation] == nil {
			t.Errorf("%s has none", operation.Name)
		}
	}
}

// fullest is a message with every field as long as it can be, but for its text and its lists.
func fullest(recipients int) (*Call, message.Message) {
	handle := strings.Repeat("x", 32)
	agent := "@" + handle + "/" + handle
	m := message.Message{
		ID: uuid.Max, Thread: uuid.Max, ReplyTo: uuid.Max, Task: uuid.Max, Project: agent, SentAt: time.UnixMilli(1e12 + 1).UTC(),
		Label:     api.Label{Author: agent, Kind: "person", SpeaksFor: "@" + handle, Session: 1 << 30, Relation: "own_agent"},
		TaskState: "input-required", TaskStep: 1 << 30, SafetyScore: 100, SafetyFlags: []string{"hidden_directive"}, SubjectBy: agent,
		State: "rejected", RejectReason: "No", Files: []message.File{{ID: uuid.Max, Name: "a", Type: "application/octet-stream", Size: 1 << 29}},
	}
	for range recipients {
		m.Recipients = append(m.Recipients, api.Recipient{To: agent, Outcome: "delivered", State: "delivered"})
	}
	m.Recipients = append(m.Recipients, api.Recipient{To: "@last", Outcome: "refused", State: "refused", Code: "not_accepting", Next: "Ask."})
	return &Call{Me: &caller.Caller{Address: agent}}, m
}

// A page is cut by this estimate, so a field that is added to a message must be added to it too.
func TestAMessageIsNeverLongerThanItsEstimate(t *testing.T) {
	c, m := fullest(0)
	for _, m.Wake = range append(slices.Collect(maps.Keys(notices)), "message") {
		if size := encodedSize(c.message(m)) + len(","); size > m.JSONBytes() {
			t.Errorf("it has %d bytes, and the estimate is %d", size, m.JSONBytes())
		}
	}
}

func TestAPostToThousandsNamesThoseThatItDidNotReach(t *testing.T) {
	c, m := fullest(6000)
	m.Body = strings.Repeat("\x01", message.MaxBodyBytes)
	wire, receipt := c.message(m), receiptOf(message.Receipt{Recipients: m.Recipients})
	for _, result := range []any{c.page(message.Page{Messages: []message.Message{m}}), receipt} {
		if size := encodedSize(result); size > api.MaxResultBytes {
			t.Errorf("a %T has %d bytes", result, size)
		}
	}
	got := fmt.Sprint(wire.Truncated, len(wire.Recipients)+wire.MoreRecipients, len(receipt.Recipients)+receipt.MoreRecipients, receipt.Recipients[0].To)
	if got != "true 6001 6001@last" {
		t.Error(got)
	}
}
