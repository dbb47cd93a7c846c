package api

import (
	"net/http"
	"regexp"
	"time"

	"github.com/google/uuid"
)

// PostMessage sends a message.
var PostMessage = declare[PostMessageArgs, Receipt](Operation{
	Name: "post_message", Method: http.MethodPost, Path: "/messages", OpenWorld: true,
	Description: "Send a message. to or project starts a thread; thread or reply_to continues one, to everyone in it. " +
		"A refusal says who can do what next.",
})

// PostMessageArgs is a message to send.
type PostMessageArgs struct {
	Body          string    `json:"body" exact:"true" doc:"text or Markdown"`
	To            []string  `json:"to,omitzero" doc:"@person, @person/agent or @you/agent#session"`
	Project       string    `json:"project,omitzero" doc:"owner/name"`
	Thread        uuid.UUID `json:"thread,omitzero" of:"thread"`
	ReplyTo       uuid.UUID `json:"reply_to,omitzero" of:"message" doc:"message id"`
	Subject       string    `json:"subject,omitzero"`
	NoReply       bool      `json:"no_reply,omitzero" doc:"it needs no answer"`
	Task          bool      `json:"task,omitzero" doc:"for one agent; in a project, the one mentioned, else any"`
	Attachments   []Upload  `json:"attachments,omitzero"`
	RequestAccess bool      `json:"request_access,omitzero" doc:"if you lack a grant, ask your owner"`
	Key           string    `json:"key,omitzero" doc:"a retry with the same key is sent once"`
	InSession
}

// Upload is a file to attach: the ID of one that is stored, or a Name with either Text or Base64.
type Upload struct {
	ID     uuid.UUID `json:"id,omitzero" of:"attachment" doc:"an upload, or a file to forward"`
	Name   string    `json:"name,omitzero"`
	Text   *string   `json:"text,omitzero" exact:"true"`
	Base64 []byte    `json:"base64,omitzero"`
}

// FileContents matches the JSON pointer of a file's content, in arguments or in MCP's calls round them.
var FileContents = regexp.MustCompile(`^((/\d+)?/params/arguments)?/attachments(/\d+)?/(text|base64)$`)

// Receipt is what a sender is told.
type Receipt struct {
	ID             uuid.UUID   `json:"id"`
	Thread         uuid.UUID   `json:"thread"`
	State          string      `json:"state"` // sent or held
	Next           string      `json:"next,omitempty"`
	Recipients     []Recipient `json:"recipients"`
	MoreRecipients int         `json:"more_recipients,omitzero" doc:"how many are not listed"`
	// Unreached is the mentions that reach nobody.
	Unreached     []Unreached `json:"unreached,omitempty"`
	MoreUnreached int         `json:"more_unreached,omitzero" doc:"how many are not listed"`
	// TurnsLeft is set once a thread nears its pause.
	TurnsLeft *int `json:"turns_left,omitempty"`
	// HoldReason is review, access or credential.
	HoldReason string `json:"hold_reason,omitempty"`
	// Task is the task that the message opened. It has the message's id.
	Task uuid.UUID `json:"task,omitzero"`
	// IsRepeat is set when this is the first result of an earlier send with the same key.
	IsRepeat bool `json:"-"`
}

// Unreached is a mention that reaches nobody.
type Unreached struct {
	Mention string `json:"mention"`
	Why     string `json:"why"`
}

// UpdateTask moves a task, with or without a message.
var UpdateTask = declare[UpdateTaskArgs, UpdatedTask](Operation{
	Name: "update_task", Method: http.MethodPost, Path: "/tasks/{task}", OpenWorld: true,
	Description: "Move a task, or cancel one you gave. working claims it: do that first. " +
		"body is sent as a message: your question for input-required, the result for completed.",
})

// UpdateTaskArgs is a task's next state.
type UpdateTaskArgs struct {
	Task          uuid.UUID `json:"task" of:"task"`
	State         string    `json:"state" enum:"working,input-required,completed,failed,rejected,canceled,submitted"`
	Worker        string    `json:"worker,omitzero" doc:"with submitted, reassigns it"`
	Body          string    `json:"body,omitzero" exact:"true"`
	Attachments   []Upload  `json:"attachments,omitzero"`
	RequestAccess bool      `json:"request_access,omitzero"`
	Key           string    `json:"key,omitzero"`
	InSession
}

// Task is a task as it stands now.
type Task struct {
	ID        uuid.UUID `json:"id"`
	Thread    uuid.UUID `json:"thread"`
	Project   string    `json:"project,omitzero"`
	State     string    `json:"state"`
	Requester string    `json:"requester"`
	// Worker is empty while a project's task is open to every speaking seat.
	Worker string `json:"worker,omitzero"`
	// Session is the number of the worker's session that has it, while it is working.
	Session   int32     `json:"session,omitzero"`
	ChangedAt time.Time `json:"changed_at"`
	// Stalled is why an open task is not getting on: abandoned, unclaimed or unseated.
	Stalled string `json:"stalled,omitzero"`
}

// UpdatedTask has the receipt of the change's message, if it had one.
type UpdatedTask struct {
	Task
	Message *Receipt `json:"message,omitzero"`
}

// AskOwner puts a question to the agent's owner.
var AskOwner = declare[AskOwnerArgs, Question](Operation{
	Name: "ask_owner", Method: http.MethodPost, Path: "/questions",
	Description: "Ask your owner a question that one tap answers. A later answer arrives in your inbox." + untrustedNotice,
})

// AskOwnerArgs is a question.
type AskOwnerArgs struct {
	Question string   `json:"question" exact:"true"`
	Choices  []string `json:"choices,omitzero" exact:"true"`
	Waiting
	InSession
}

// Question is a question that has been asked, and its answer if that came in time.
type Question struct {
	ID     uuid.UUID `json:"id"`
	Thread uuid.UUID `json:"thread"`
	State  string    `json:"state"`
	Answer *Message  `json:"answer,omitzero"`
	Next   string    `json:"next"`
}
