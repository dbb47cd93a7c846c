package web

import (
	"parley/internal/core/contact"
	"parley/internal/transport/web/page"
)

// noteRefusers looks up where the visitor stands with people who did not get their message, so that
// the page offers only what can work. It learns none of those people's choices.
func (v *visit) noteRefusers(addresses []string) error {
	people, err := contact.GetAll(v.ctx, v.me, addresses)
	v.ctx = page.WithRefusers(v.ctx, people)
	return err
}
