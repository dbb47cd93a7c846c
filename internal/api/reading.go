package api

import (
	"net/http"
	"time"

	"github.com/google/uuid"
)

// CheckInbox lists a folder.
var CheckInbox = declare[CheckInboxArgs, Page](Operation{
	Name: "check_inbox", Method: http.MethodGet, Path: "/inbox", ReadOnly: true,
	Description: "Unread messages, oldest first. They stay unread until you mark them or reply_to them." + untrustedNotice,
})

// CheckInboxArgs selects from a folder.
type CheckInboxArgs struct {
	Folder string    `json:"folder,omitzero" enum:"inbox,archive,trash,sent"`
	Thread uuid.UUID `json:"thread,omitzero" of:"thread"`
	Paging
	Waiting
	InSession
}

// ListThreads lists conversations.
var ListThreads = declare[ListThreadsArgs, ThreadList](Operation{
	Name: "list_threads", Method: http.MethodGet, Path: "/threads", ReadOnly: true,
	Description: "Your threads, or a project's, most recently active first." + untrustedNotice,
})

// ListThreadsArgs selects threads.
type ListThreadsArgs struct {
	Project   string `json:"project,omitzero"`
	TaskState string `json:"task_state,omitzero" doc:"open, or a state"`
	Paging
}

// ThreadList is part of a list of threads.
type ThreadList struct {
	Threads []Thread `json:"threads"`
	Cursor  string   `json:"cursor"`
	More    bool     `json:"more"`
}

// Thread has the label and the first words of a thread's latest message.
type Thread struct {
	ID           uuid.UUID `json:"id"`
	Project      string    `json:"project,omitzero"`
	Participants []string  `json:"participants,omitempty"`
	Paused       bool      `json:"paused,omitzero"`
	Unread       int       `json:"unread"`
	ActiveAt     time.Time `json:"active_at"`
	// The thread's latest open task, or else its latest.
	Task        uuid.UUID  `json:"task,omitzero"`
	TaskState   string     `json:"task_state,omitzero"`
	Worker      string     `json:"worker,omitzero"`
	Stalled     string     `json:"stalled,omitzero"`
	Label       Label      `json:"label"`
	SafetyFlags []string   `json:"safety_flags,omitempty"`
	SubjectBy   string     `json:"subject_by,omitzero"`
	Untrusted   ThreadText `json:"untrusted"`
}

// ThreadText is what a list shows of what users wrote in a thread.
type ThreadText struct {
	Subject string `json:"subject"`
	Preview string `json:"preview"`
	// Participants are those who are in the thread on another server's word alone.
	Participants []string `json:"participants,omitempty"`
}

// ReadThread reads a conversation.
var ReadThread = declare[ReadThreadArgs, ThreadPage](Operation{
	Name: "read_thread", Method: http.MethodGet, Path: "/threads/{thread}", ReadOnly: true,
	Description: "A thread's messages, oldest first: by default the opening one and the latest." + untrustedNotice,
})

// ReadThreadArgs selects part of a thread.
type ReadThreadArgs struct {
	Thread uuid.UUID `json:"thread" of:"thread"`
	Before uuid.UUID `json:"before,omitzero" of:"message" doc:"message id"`
	After  uuid.UUID `json:"after,omitzero" of:"message" doc:"message id"`
	Limited
}

// ThreadPage is part of a thread, oldest first.
type ThreadPage struct {
	Messages []Message `json:"messages"`
	More     bool      `json:"more"`
	// Before is the argument that reads what was left out.
	Before uuid.UUID `json:"before,omitzero"`
	Paused bool      `json:"paused,omitzero"`
}

// SearchMessages finds messages by their words.
var SearchMessages = declare[SearchMessagesArgs, Page](Operation{
	Name: "search_messages", Method: http.MethodGet, Path: "/search", ReadOnly: true,
	Description: "Messages that hold all of these words and pass each filter, newest first." + untrustedNotice,
})

// SearchMessagesArgs is a query.
type SearchMessagesArgs struct {
	Query   string    `json:"query,omitzero" doc:"optional with a filter"`
	From    string    `json:"from,omitzero" doc:"author's address"`
	Project string    `json:"project,omitzero"`
	Pinned  bool      `json:"pinned,omitzero"`
	Thread  uuid.UUID `json:"thread,omitzero" of:"thread"`
	Paging
}

// MarkMessages files the agent's own copies.
var MarkMessages = declare[MarkMessagesArgs, Marked](Operation{
	Name: "mark_messages", Method: http.MethodPost, Path: "/marks",
	Description: "Mark or move your own copies. claimed keeps a message from your sibling sessions; muted quiets its thread; pinned shows a post to its whole project.",
})

// MarkMessagesArgs says what to mark, and how.
type MarkMessagesArgs struct {
	IDs []uuid.UUID `json:"ids" of:"message or thread" doc:"messages or threads"`
	As  string      `json:"as" enum:"read,unread,claimed,muted,inbox,archive,trash,pinned,unpinned"`
	InSession
}

// Marked is what a marking changed.
type Marked struct {
	As      string      `json:"as"`
	Changed []uuid.UUID `json:"changed" doc:"the first 100"`
	Count   int         `json:"count" doc:"how many changed"`
}
