package outside

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/core/task"
	"parley/internal/jsonio"
)

// The wait between looks is a quarter of the time since the last change, within these bounds.
const (
	soonestLook, latestLook = 250 * time.Millisecond, 30 * time.Second
	// A task that waits for input seldom changes by itself. The latest still keeps the agent's session present.
	soonestLookIfAsking, latestLookIfAsking = 10 * time.Second, 5 * time.Minute
)

var endings = map[sdk.TaskState]string{
	sdk.TaskStateCompleted: task.Completed, sdk.TaskStateFailed: task.Failed,
	sdk.TaskStateRejected: task.Rejected, sdk.TaskStateCanceled: task.Canceled,
}

// absorb turns what is new in a result into replies. isAnswered means that the service has just been sent a message.
func (c *conversation) absorb(x *exchange, t task.Task, result sdk.SendMessageResult, isAnswered bool) {
	if context := result.TaskInfo().ContextID; context != "" {
		c.Context = context
	}
	switch result := result.(type) {
	case *sdk.Message:
		var state string
		if x.IsDone = x.Remote == ""; x.IsDone {
			state = task.Completed
		} else if x.IsAsking {
			state = task.InputRequired
		}
		said := content{link: c.link}
		said.add(result.Parts)
		x.say(state, said, "The outside service's answer was empty.")
	case *sdk.Task:
		x.IsAsking = x.IsAsking && !isAnswered
		if x.Remote == "" {
			x.Remote = result.ID
		}
		c.absorbTask(x, t, result)
	}
	soonest, latest := soonestLook, latestLook
	if x.IsAsking {
		soonest, latest = soonestLookIfAsking, latestLookIfAsking
	}
	x.LookAt = time.Now().Add(min(max(time.Since(x.ChangedAt)/4, soonest), latest))
}

func (c *conversation) absorbTask(x *exchange, t task.Task, remote *sdk.Task) {
	status := remote.Status
	switch state, hasEnded := endings[status.State]; {
	case hasEnded:
		x.IsDone = true
		said := c.newContent(x, remote)
		if last := len(remote.History) - 1; said.isEmpty() && last >= 0 && remote.History[last] != nil && remote.History[last].Role == sdk.MessageRoleAgent {
			said.addMessage(x, remote.History[last])
		}
		if x.Task != uuid.Nil && state == task.Completed && said.isEmpty() {
			x.Unsent = append(x.Unsent, reply{State: state})
			return
		} else if x.Task == uuid.Nil && state != task.Completed && !said.isEmpty() { // there is no task to show the state
			said.texts = slices.Insert(said.texts, 0, "The outside service ended this as "+state+".")
		}
		x.say(state, said, "The outside service ended this as "+state+", and said no more.")
	case status.State == sdk.TaskStateInputRequired || status.State == sdk.TaskStateAuthRequired:
		// A service that has just been answered may show its old question for a moment.
		question := hashOf(status)
		if x.IsAsking || question == x.Question {
			return
		}
		x.IsAsking, x.Question, x.ChangedAt = true, question, time.Now()
		said := c.newContent(x, remote)
		if said.isEmpty() && status.Message != nil { // the same question again
			said.add(status.Message.Parts)
		}
		x.say(task.InputRequired, said, "The outside service needs input or a sign-in to go on, and did not say more.")
	default:
		if x.IsAsking {
			x.IsAsking, x.ChangedAt = false, time.Now()
		}
		x.Question = ""
		if x.Task != uuid.Nil && t.State != task.Working {
			x.Unsent = append(x.Unsent, reply{State: task.Working})
		}
	}
}

// newContent is a task's status message and artifacts, without those that have been sent.
func (c *conversation) newContent(x *exchange, remote *sdk.Task) content {
	said := content{link: c.link}
	said.addMessage(x, remote.Status.Message)
	for _, artifact := range remote.Artifacts {
		if artifact != nil && x.isNew([]any{artifact.ID, artifact.Parts}) {
			said.add(artifact.Parts)
		}
	}
	return said
}

func (said *content) addMessage(x *exchange, m *sdk.Message) {
	if m != nil && x.isNew([]any{m.ID, m.Parts}) {
		said.add(m.Parts)
	}
}

// isNew is true the first time that an exchange is shown something.
func (x *exchange) isNew(shown any) bool {
	hash := hashOf(shown)
	if slices.Contains(x.Told, hash) {
		return false
	}
	x.Told = append(x.Told, hash)
	return true
}

func hashOf(shown any) string {
	encoded, _ := json.Marshal(shown, jsonio.Stable) //nolint:errchkjson // it was read from JSON
	sum := sha256.Sum256(encoded)
	return hex.EncodeToString(sum[:16])
}
