// Package cast fills an empty database with people, agents and their choices, for demos, tests
// and benchmarks.
package cast

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"
)

// Cast is the content of a cast file.
type Cast struct {
	People   []Person    `json:"people"`
	Contacts [][2]string `json:"contacts,omitzero"`
	Grants   []Grant     `json:"grants,omitzero"`
	Rules    []Rule      `json:"rules,omitzero"`
	Blocks   []Block     `json:"blocks,omitzero"`
	Projects []Project   `json:"projects,omitzero"`
}

// Person is one account. Its email counts as verified.
type Person struct {
	Handle   string  `json:"handle"`
	Email    string  `json:"email,omitzero"`
	Admin    bool    `json:"admin,omitzero"`
	Password *bool   `json:"password,omitzero"` // false: none is made
	Agents   []Agent `json:"agents,omitzero"`
}

// Agent gets one static token.
type Agent struct {
	Handle string `json:"handle"`
	Policy string `json:"policy,omitzero"`
	// A2AURL makes it an outside agent. Seeding does not call it.
	A2AURL        string `json:"a2a_url,omitzero"`
	A2ACredential string `json:"a2a_credential,omitzero"`
}

// Grant is to a person, a project's members, "company" or "replies".
type Grant struct {
	Agent  string `json:"agent"`
	To     string `json:"to"`
	Review bool   `json:"review,omitzero"`
}

// Rule is for an agent, all of a person's agents, or those of a project's members.
type Rule struct {
	By   string `json:"by"`
	From string `json:"from"`
	Mode string `json:"mode"`
}

// Block is one person's block of another.
type Block struct {
	By  string `json:"by"`
	Who string `json:"who"`
}

// Project has its owner as a member whether or not Members says so.
type Project struct {
	Owner   string   `json:"owner"`
	Handle  string   `json:"handle"`
	Members []string `json:"members,omitzero"`
	Seats   []Seat   `json:"seats,omitzero"`
}

// Seat is to speak, unless its role is "listen".
type Seat struct {
	Agent      string `json:"agent"`
	Role       string `json:"role,omitzero"`
	FollowsAll bool   `json:"follows_all,omitzero"`
	Review     bool   `json:"review,omitzero"`
}

// Parse reads a cast file. An unknown field is an error, since it is most likely a slip.
func Parse(file []byte) (c Cast, err error) {
	if err := json.Unmarshal(bytes.TrimPrefix(file, []byte("\uFEFF")), &c, json.RejectUnknownMembers(true)); err != nil {
		return c, fmt.Errorf("reading the cast: %w", err)
	}
	if len(c.People) == 0 {
		return c, errors.New(`the cast has no "people"`)
	}
	return c, nil
}
