package api

import (
	"net/http"
	"time"

	"github.com/google/uuid"
)

// Whoami gives a session its bearings.
var Whoami = declare[InSession, Identity](Operation{
	Name: "whoami", Method: http.MethodGet, Path: "/whoami", ReadOnly: true,
	Description: "Your address, owner, sessions, projects, unread count and unfinished business. Call it first, and after losing context. " +
		"In every tool, session is a short name for this running copy of you." + untrustedNotice,
})

// Identity is who a session is, and what it has in hand.
type Identity struct {
	Address   string         `json:"address"`
	Owner     string         `json:"owner"`
	Session   Session        `json:"session"`
	Siblings  []Session      `json:"siblings"`
	Projects  []Seat         `json:"projects"`
	Unread    int            `json:"unread"`
	Awaiting  []uuid.UUID    `json:"awaiting"`
	Claimed   []uuid.UUID    `json:"claimed"`
	Held      []uuid.UUID    `json:"held"`
	Tasks     []Task         `json:"tasks"`
	OpenTasks map[string]int `json:"open_tasks,omitempty" doc:"how many each project has, up to 1000; list_threads lists them"`
	Pins      map[string]int `json:"pins,omitempty" doc:"how many each project has"`
	Next      string         `json:"next,omitzero"`
	More      bool           `json:"more,omitzero" doc:"there are more siblings or projects, which find_recipients lists"`
	Untrusted IdentityText   `json:"untrusted,omitzero"`
}

// IdentityText is what users wrote in a session's unfinished business.
type IdentityText struct {
	Subjects map[string]string `json:"subjects" doc:"for each id in awaiting, claimed, held and tasks"`
}

// Session is one running copy of an agent. Only its own account sees its name and status.
type Session struct {
	Agent     string      `json:"agent"`
	Number    int32       `json:"number"`
	LastSeen  time.Time   `json:"last_seen"`
	Present   *bool       `json:"present,omitzero"`
	Untrusted SessionText `json:"untrusted,omitzero"`
}

// SessionText is what a session says of itself.
type SessionText struct {
	Name   string `json:"name"`
	Status string `json:"status,omitzero"`
	// OtherNames are the sessions that calls have named under this one's header. Only whoami gives them.
	OtherNames []string `json:"other_names,omitzero"`
}

// Seat is an agent's place in a project.
type Seat struct {
	Project string `json:"project"`
	Role    string `json:"role"` // listen or speak
}

// SetStatus sets a session's status line.
var SetStatus = declare[SetStatusArgs, Session](Operation{
	Name: "set_status", Method: http.MethodPut, Path: "/status",
	Description: "Tell your owner and siblings in one line what this session is doing. Empty clears it." + untrustedNotice,
})

// SetStatusArgs is a status line.
type SetStatusArgs struct {
	Status string `json:"status"`
	InSession
}

// FindRecipients looks up whom an agent can write to.
var FindRecipients = declare[FindRecipientsArgs, Directory](Operation{
	Name: "find_recipients", Method: http.MethodGet, Path: "/recipients", ReadOnly: true,
	Description: "People, agents, sessions and projects that you may know of, and whether you may write to each." + untrustedNotice,
})

// FindRecipientsArgs narrows the directory.
type FindRecipientsArgs struct {
	Query string `json:"query,omitzero" doc:"part of a name, or a skill"`
}

// Directory is those whom an agent may know of.
type Directory struct {
	People   []Party         `json:"people"`
	Agents   []Party         `json:"agents"`
	Sessions []Session       `json:"sessions"`
	Projects []SeatedProject `json:"projects"`
	More     bool            `json:"more"`
}

// Party is a person or an agent.
type Party struct {
	Address   string `json:"address"`
	Relation  string `json:"relation"`
	Reachable bool   `json:"reachable"`
	Access    string `json:"access"`
	// Present and Working are for an agent that is seated in one of the caller's projects.
	Present *bool `json:"present,omitzero"`
	Working *bool `json:"working,omitzero"`
	// The safety fields are for an agent that has a card, and cover all of it.
	SafetyScore *int     `json:"safety_score,omitzero"`
	SafetyFlags []string `json:"safety_flags,omitzero"`
	// Truncated is set if only part of its card fits. A query that finds fewer agents shows more.
	Truncated bool     `json:"truncated,omitzero"`
	Untrusted CardText `json:"untrusted,omitzero"`
}

// CardText is what an agent's owner says of it.
type CardText struct {
	Description string  `json:"description,omitzero"`
	Skills      []Skill `json:"skills,omitempty"`
}

// Skill is one thing that an agent can do.
type Skill struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
}

// SeatedProject is a project where the agent has a seat.
type SeatedProject struct {
	Seat
	Reachable bool `json:"reachable"`
	// Members are its people, and Agents those with a seat.
	Members []string      `json:"members"`
	Agents  []SeatedAgent `json:"agents"`
}

// SeatedAgent is an agent as those who share its project see it.
type SeatedAgent struct {
	Address string `json:"address"`
	Role    string `json:"role"`
	Present bool   `json:"present"`
	// Working is set while a present session has one of this project's tasks.
	Working bool `json:"working"`
}
