package message

import (
	"slices"
	"strconv"
	"strings"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/input/plaintext"
	"parley/internal/refusal"
)

// The limits on one message.
const (
	MaxBodyBytes    = 64 << 10
	MaxSubjectChars = 200
	MaxRecipients   = 50
	maxKeyBytes     = 1 << 10
)

// Submitted is the state in which a task opens.
const Submitted = "submitted"

// Draft is a message to send. To or Project starts a thread. Thread or ReplyTo continues one, and
// To and Project must then agree with it. Thread may be the id of a message in it.
type Draft struct {
	To      []string
	Project string
	Thread  uuid.UUID
	ReplyTo uuid.UUID

	Subject string
	Body    string
	Uploads []Upload

	NoReply       bool
	RequestAccess bool
	Key           string // a retry with the same key returns the first result
	Session       int32  // the agent's; a person has none

	// TaskState is Submitted to open a task, for a project or the one agent that the message goes to. With
	// Task, it is the state to move that task to, or empty for no change. Worker is whom a submitted task is for.
	TaskState string
	Task      uuid.UUID
	Worker    string

	recipients []address.Address
	attached   attached
	mentions   mentions
	question   *question // set by AskOwner
}

// check refuses a draft that is malformed or too large, and puts its names in canonical form.
func (d *Draft) check(me *caller.Caller) (err error) {
	if err := d.checkDestination(me); err != nil {
		return err
	}
	if d.Subject, err = checkText(d.Subject, d.Body, len(d.Uploads)); err != nil {
		return err
	}
	if len(d.Key) > maxKeyBytes {
		return refusal.New(refusal.TooLarge, "The key has %d bytes, and the limit is %d.", len(d.Key), maxKeyBytes)
	}
	d.mentions = mentionsIn(me, d.Body)
	d.Uploads, err = checkUploads(d.Uploads)
	return err
}

func checkText(subject, body string, files int) (string, error) {
	if files == 0 && strings.TrimSpace(body) == "" {
		return "", refusal.New(refusal.Invalid, "The body is empty.").Then("Write something, or attach a file.")
	}
	if err := plaintext.Block("body", body, MaxBodyBytes); err != nil {
		return "", err
	}
	return plaintext.Line("subject", subject, MaxSubjectChars)
}

func (d *Draft) isReply() bool { return d.Thread != uuid.Nil || d.ReplyTo != uuid.Nil }

func (d *Draft) checkDestination(me *caller.Caller) (err error) {
	if !d.isReply() && (len(d.To) > 0) == (d.Project != "") {
		return refusal.New(refusal.Invalid, "A message needs exactly one of to, project, thread or reply_to.").
			Then("Use to or project to start a thread, and thread or reply_to to continue one.")
	}
	if d.Project != "" {
		if d.Project, err = ProjectName(me, d.Project); err != nil {
			return err
		}
	}
	for _, typed := range d.To {
		recipient, err := address.Parse(typed)
		if err != nil {
			return err
		}
		recipient = recipient.SeenFrom(me.Host())
		same := slices.IndexFunc(d.recipients, func(a address.Address) bool {
			return a.Person == recipient.Person && a.Agent == recipient.Agent && a.Host == recipient.Host
		})
		switch {
		case same >= 0 && d.recipients[same] != recipient:
			return refusal.New(refusal.Invalid, "%s is named twice, with different sessions.", recipient).Then("Send each session its own message.")
		case same < 0 && len(d.recipients) == MaxRecipients:
			return refusal.New(refusal.TooLarge, "A message can have at most %d recipients.", MaxRecipients).Then("Use a project for a larger group.")
		case same < 0:
			d.recipients = append(d.recipients, recipient)
		}
	}
	return nil
}

// ProjectName reads a project's name as typed. A bare "home" is the caller's own.
func ProjectName(me *caller.Caller, typed string) (string, error) {
	name, err := address.ParseProject(typed)
	if name == "home" {
		name = me.Owner()[1:] + "/home"
	}
	return name, err
}

// destination names where the draft goes, the same however it was typed.
func (d *Draft) destination() string {
	switch {
	case d.ReplyTo != uuid.Nil:
		return "reply " + string(d.ReplyTo[:])
	case d.Thread != uuid.Nil:
		return "thread " + string(d.Thread[:])
	case d.Project != "":
		return "project " + d.Project
	}
	names := make([]string, len(d.recipients))
	for i, recipient := range d.recipients {
		names[i] = recipient.String() + "#" + recipient.Session
	}
	slices.Sort(names)
	return strings.Join(names, "\n")
}

// retryHashes are how the database knows a retry, and tells it from another message under the same key.
func (d *Draft) retryHashes(me *caller.Caller) (key, request []byte) {
	if d.Key == "" {
		return nil, nil
	}
	parts := [][]byte{[]byte(d.destination()), []byte(d.Subject), []byte(d.Body), strconv.AppendBool(nil, d.NoReply)}
	if d.TaskState != "" || d.Task != uuid.Nil {
		parts = append(parts, []byte(d.TaskState+d.Worker+d.Task.String()))
	}
	for i, f := range d.attached.files {
		content := d.attached.digests[i]
		if d.Uploads[i].ID == uuid.Nil {
			content = d.Uploads[i].Data // stored hashes are of a file's bytes, where it came inside the call
		}
		parts = append(parts, []byte(f.Name), content)
	}
	return me.Vault.Fingerprint("retry key", []byte(me.Address), []byte(d.Key)), me.Vault.Fingerprint("request", parts...)
}

// ParseID reads the id of a message, thread or attachment.
func ParseID(what, text string) (uuid.UUID, error) {
	id, err := uuid.Parse(strings.TrimSpace(text))
	if err != nil || id == uuid.Nil {
		return id, refusal.NoSuch(what)
	}
	return id, nil
}

// newID sorts by time, which keeps indexes compact and gives search its order.
func newID() uuid.UUID { return uuid.Must(uuid.NewV7()) }
