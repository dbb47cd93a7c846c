package web

import (
	"strconv"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

const questionsShown = 50

var questionRoutes = []route{
	{pattern: "POST /questions/{id}/choices/{n}", handle: withQuestion(chooseAnswer)},
	{pattern: "POST /questions/{id}/answer", handle: withQuestion(writeAnswer)},
	{pattern: "POST /questions/{id}/dismiss", handle: withQuestion(dismissQuestion)},
}

func questionCards(v *visit) ([]page.Card, error) {
	questions, err := message.Questions(v.ctx, v.me, questionsShown+1)
	if err != nil {
		return nil, err
	}
	ids := make([]uuid.UUID, min(len(questions), questionsShown))
	for i := range ids {
		ids[i] = questions[i].ID
	}
	followUps, err := message.FollowUpsTo(v.ctx, v.me, ids)
	cards := make([]page.Card, len(ids))
	for i, q := range questions[:len(ids)] {
		cards[i] = page.Card{At: q.SentAt, View: page.QuestionCard(q, followUps[q.ID])}
	}
	return withMore(cards, len(questions) > questionsShown, "questions", "More questions are waiting."), err
}

func withQuestion(settle func(*visit, message.Question) error) func(*visit) error {
	return func(v *visit) error {
		id, err := v.idOf("question")
		if err != nil {
			return err
		}
		q, err := message.OpenQuestion(v.ctx, v.me, id)
		if err != nil {
			return err
		}
		return v.decided(settle(v, q))
	}
}

// A choice is named by its place, which keeps its words out of the URL.
func chooseAnswer(v *visit, q message.Question) error {
	n, err := strconv.Atoi(v.r.PathValue("n"))
	if err != nil || n < 0 || n >= len(q.Choices) {
		return refusal.NoSuch("choice")
	}
	return v.Relay.Answer(v.ctx, v.me, q, q.Choices[n])
}

func writeAnswer(v *visit, q message.Question) error {
	return v.Relay.Answer(v.ctx, v.me, q, v.writing("answer"))
}

func dismissQuestion(v *visit, q message.Question) error {
	return message.Shelve(v.ctx, v.me, q.Thread, "archive")
}
