package message

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/db"
	"parley/internal/input/plaintext"
	"parley/internal/jsonio"
	"parley/internal/keyring"
	"parley/internal/refusal"
)

const (
	maxChoices     = 10
	maxChoiceChars = 200
	fieldChoices   = "choices"
)

// Ask is a question for an agent's owner.
type Ask struct {
	Question string
	Choices  []string
	Session  int32
	// Wait is how long to wait for the answer.
	Wait time.Duration
}

// Asked says where a question is, and holds the owner's answer if it came in time.
type Asked struct {
	ID     uuid.UUID `json:"id"`
	Thread uuid.UUID `json:"thread"`
	Answer *Message  `json:"-"`
	// IsDismissed is set if the owner filed the question away with no answer.
	IsDismissed bool `json:"-"`
}

// question is what makes a draft a question.
type question struct{ hash, choices []byte }

// AskOwner puts a question in a new thread, which no brake applies to. Asking the same again while
// it is open, or has just been answered, only waits for the same answer.
func (r *Relay) AskOwner(ctx context.Context, me *caller.Caller, a Ask) (Asked, error) {
	if strings.TrimSpace(a.Question) == "" {
		return Asked{}, refusal.New(refusal.Invalid, "The question is empty.")
	}
	choices, err := checkChoices(a.Choices)
	if err != nil {
		return Asked{}, err
	}
	listed, err := json.Marshal(choices, jsonio.Stable)
	if err != nil {
		return Asked{}, err
	}
	q := &question{me.Vault.Fingerprint("question", []byte(strconv.Itoa(int(a.Session))), []byte(a.Question), listed), listed}
	var asked *Asked
	if err := me.DB.Call(ctx, &asked, "asked_already($1)", q.hash); err != nil {
		return Asked{}, err
	}
	if asked == nil {
		sent, err := r.Send(ctx, me, Draft{To: []string{me.Owner()}, Body: a.Question + choiceList(choices), Session: a.Session, question: q})
		if err != nil {
			return Asked{}, err
		}
		asked = &Asked{ID: sent.ID, Thread: sent.Thread}
	}
	page, err := r.Inbox(ctx, me, InboxQuery{Folder: "inbox", Thread: asked.Thread, Session: a.Session, Size: Size{Messages: 2}, Wait: a.Wait})
	if err != nil || len(page.Messages) == 0 {
		return *asked, err
	}
	if at := slices.IndexFunc(page.Messages, func(m Message) bool { return m.ID != asked.ID }); at >= 0 {
		asked.Answer = &page.Messages[at]
	}
	asked.IsDismissed = asked.Answer == nil
	return *asked, me.DB.Call(ctx, nil, "close_question($1)", asked.ID)
}

func checkChoices(typed []string) (choices []string, err error) {
	if len(typed) > maxChoices {
		return nil, refusal.New(refusal.TooLarge, "A question can have at most %d choices.", maxChoices)
	}
	for _, choice := range typed {
		if choice, err = plaintext.Line("choice", choice, maxChoiceChars); err != nil {
			return nil, err
		} else if choice == "" {
			return nil, refusal.New(refusal.Invalid, "A choice is empty.")
		} else if !slices.Contains(choices, choice) {
			choices = append(choices, choice)
		}
	}
	return choices, nil
}

// choiceList ends a question's body, so that the thread, search and screening all have the choices.
func choiceList(choices []string) string {
	if len(choices) == 0 {
		return ""
	}
	return "\n\n- " + strings.Join(choices, "\n- ")
}

// Question is a message that waits for its reader's answer. Its body is without the choices.
type Question struct {
	Message
	Choices []string
}

// Questions returns a person's oldest unanswered questions.
func Questions(ctx context.Context, me *caller.Caller, limit int) ([]Question, error) {
	return questionsFrom(ctx, me, uuid.Nil, limit)
}

func questionsFrom(ctx context.Context, me *caller.Caller, first uuid.UUID, limit int) ([]Question, error) {
	rows, err := db.Rows[struct {
		ID      uuid.UUID
		Choices []byte
	}](ctx, me.DB, `SELECT * FROM open_questions($1, $2)`, first, limit)
	if err != nil {
		return nil, err
	}
	ids, sealed := make([]uuid.UUID, len(rows)), map[uuid.UUID][]byte{}
	for i, row := range rows {
		ids[i], sealed[row.ID] = row.ID, row.Choices
	}
	messages, err := GetAll(ctx, me, ids)
	if err != nil {
		return nil, err
	}
	questions := make([]Question, len(messages))
	for i, m := range messages {
		q := &questions[i]
		if q.Choices, err = keyring.JSON[[]string](m.key.Open(m.ID, fieldChoices, sealed[m.ID])); err != nil {
			return nil, err
		}
		q.Message, q.Recipients = m, nil // its only recipient is its reader
		q.Body = strings.TrimSuffix(m.Body, choiceList(q.Choices))
	}
	return questions, nil
}

var errSettled = refusal.New(refusal.NotFound, "This question is not waiting for your answer.").
	Then("It may have been answered already. To add something, reply in its conversation.")

// OpenQuestion returns a question that is still unanswered.
func OpenQuestion(ctx context.Context, me *caller.Caller, id uuid.UUID) (Question, error) {
	questions, err := questionsFrom(ctx, me, id, 1)
	if err != nil {
		return Question{}, err
	} else if len(questions) == 0 || questions[0].ID != id {
		return Question{}, errSettled
	}
	return questions[0], nil
}

// Answer replies to a question as its owner. Of two answers given at once, one is sent.
func (r *Relay) Answer(ctx context.Context, me *caller.Caller, q Question, answer string) error {
	_, err := r.Send(ctx, me, Draft{ReplyTo: q.ID, Body: answer, Key: "answer " + q.ID.String()})
	if refusal.Is(err, refusal.KeyReused) {
		return errSettled
	}
	return err
}
