package web

import (
	"time"

	"parley/internal/core/message"
	"parley/internal/owner/queue"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

var decisionRoutes = []route{
	{pattern: "POST /messages/{id}/approve", handle: approveMessage},
	{pattern: "POST /messages/{id}/reject", handle: rejectMessage},
	{pattern: "POST /messages/{id}/answer", handle: answerRequest},
}

func approveMessage(v *visit) error {
	id, err := v.idOf("message")
	if err != nil {
		return err
	}
	approval := message.Approval{Grant: v.field("grant")}
	if v.r.Form.Has("body") {
		approval.Edit = &message.Edit{Subject: v.field("subject"), Body: v.writing("body")}
	}
	_, err = message.Approve(v.ctx, v.me, id, approval)
	return v.decided(err)
}

func rejectMessage(v *visit) error {
	id, err := v.idOf("message")
	if err != nil {
		return err
	}
	return v.decided(message.Reject(v.ctx, v.me, id, v.field("reason")))
}

func answerRequest(v *visit) error {
	id, err := v.idOf("message")
	if err != nil {
		return err
	}
	return v.decided(message.AnswerRequest(v.ctx, v.me, id, v.field("answer"), v.ticked("grant")))
}

// decided ends a decision on the path's message, which its reader has thereby read.
func (v *visit) decided(err error) error {
	if err != nil {
		return err
	}
	shown, err := v.shownMessages()
	if err == nil {
		err = message.SeeOnCard(v.ctx, v.me, shown...)
	}
	if err != nil {
		_ = refusal.From(v.ctx, err) // logs a fault; the decision stands, and a declined message is gone
	}
	return v.changed(nil)
}

func reviewCards(v *visit) (cards []page.Card, err error) {
	reviews, more, err := queue.Reviews(v.ctx, v.me)
	for _, review := range reviews {
		cards = append(cards, page.Card{At: review.SentAt, View: page.ReviewCard(review)})
	}
	return withMore(cards, more, "reviews", "More messages are waiting for your review."), err
}

func requestCards(v *visit) (cards []page.Card, err error) {
	requests, more, err := queue.Requests(v.ctx, v.me)
	for _, request := range requests {
		cards = append(cards, page.Card{At: request.SentAt, View: page.RequestCard(request)})
	}
	return withMore(cards, more, "requests", "More requests are waiting."), err
}

func pauseCards(v *visit) (cards []page.Card, err error) {
	pauses, more, err := queue.Pauses(v.ctx, v.me)
	for _, pause := range pauses {
		cards = append(cards, page.Card{At: pause.At, View: page.PauseCard(pause, v.me.Address)})
	}
	return withMore(cards, more, "pauses", "More conversations are paused."), err
}

// withMore adds a note, at the very end of the queue, if a kind of card was cut short.
func withMore(cards []page.Card, more bool, kind, sentence string) []page.Card {
	if !more {
		return cards
	}
	return append(cards, page.Card{At: time.Now().AddDate(1, 0, 0), View: page.MoreWaiting(kind, sentence)})
}
