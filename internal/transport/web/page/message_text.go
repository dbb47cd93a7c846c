package page

import (
	"fmt"
	"slices"
	"strings"

	"parley/internal/core/markdown"
	"parley/internal/core/message"
	"parley/internal/core/screen"
	"parley/internal/input/address"
	"parley/internal/transport/web/view"
)

const excerptChars = 240

// awaitsDecision holds for a message that its reader has yet to let through.
func awaitsDecision(m message.Message) bool { return m.State == "held" || len(m.WaitingFor) > 0 }

// showsSource holds where formatting must hide nothing, such as where a link leads.
func showsSource(m message.Message) bool { return awaitsDecision(m) || len(m.SafetyFlags) > 0 }

// visible is one of a message's texts with its hidden characters spelt out.
func visible(m message.Message, text string) string {
	if awaitsDecision(m) {
		return screen.RevealAll(text)
	}
	return screen.Reveal(text)
}

// writtenSubject is the subject that came with the message, and not its thread's.
func writtenSubject(m message.Message) string {
	return visible(m, m.OwnSubject())
}

// formatted returns a body as HTML, and the files that it does not show.
func formatted(m message.Message) (html string, rest []message.File) {
	var out strings.Builder
	rest = slices.Clone(m.Files)
	_ = markdown.Render(&out, screen.Reveal(m.Body), markdown.Options{ImageURL: func(name string) (string, bool) { // writing to memory cannot fail
		at := slices.IndexFunc(m.Files, func(f message.File) bool { return f.Name == name && f.IsImage() })
		if at < 0 {
			return "", false
		}
		rest = slices.DeleteFunc(rest, func(f message.File) bool { return f.ID == m.Files[at].ID })
		return attachmentURL(m, m.Files[at]), true
	}})
	return out.String(), rest
}

// Excerpt is the start of a message, as one line without its formatting.
func Excerpt(m message.Message) string {
	start := fmt.Sprintf("%.*s", 4*excerptChars, m.Body)
	line := unformatted(screen.Reveal(start))
	if line == "" && len(m.Files) > 0 {
		return screen.Reveal(m.Files[0].Name)
	}
	if short := fmt.Sprintf("%.*s", excerptChars, line); short != line || start != m.Body {
		return short + "…"
	}
	return line
}

func unformatted(body string) string {
	var plain strings.Builder
	writeWords(&plain, markdown.Parse(body))
	return strings.Join(strings.Fields(plain.String()), " ")
}

func writeWords(out *strings.Builder, nodes []markdown.Node) {
	for _, node := range nodes {
		out.WriteString(node.Text)
		writeWords(out, node.Children)
		switch node.Kind {
		case markdown.Text, markdown.Emphasis, markdown.Strong, markdown.Strikethrough, markdown.Code, markdown.Link:
		default:
			out.WriteByte(' ')
		}
	}
}

func fileSize(bytes int) string {
	switch {
	case bytes < 1<<10:
		return fmt.Sprintf("%d B", bytes)
	case bytes < 1<<20:
		return fmt.Sprintf("%.0f KiB", float64(bytes)/(1<<10))
	case bytes < 1<<30:
		return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.1f GiB", float64(bytes)/(1<<30))
}

// approver names who approved a message. This server cannot check what another one says of that.
func approver(m message.Message) string {
	if address.IsRemote(m.Label.Author) {
		return m.Label.SpeaksFor + ", says their server"
	}
	return m.Label.SpeaksFor
}

// inWords joins names as a sentence does.
func inWords(names []string) string {
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
}

// delivery is the recipients with whom a message stands the same way.
type delivery struct {
	lead, icon string
	tone       view.Tone
	to         []string
}

func deliveriesOf(m message.Message) (deliveries []delivery) {
	for _, r := range m.Recipients {
		d := delivery{lead: "Not accepted by", icon: "block", tone: view.Danger}
		switch {
		case r.State == "held" || r.State == "rejected":
			continue // the message as a whole says so
		case r.State == "read":
			d = delivery{lead: "Read by", icon: "eye", tone: view.Good}
		case r.State == "delivered":
			d = delivery{lead: "Delivered to", icon: "check", tone: view.Neutral}
		case r.State == "waiting":
			d = delivery{lead: "Waiting to be accepted for", icon: "clock", tone: view.Warn}
		case r.State == "queued":
			d = delivery{lead: "On its way to", icon: "clock", tone: view.Neutral}
		case r.State == "failed":
			d.lead = "Could not be delivered to"
		case r.Code == "unknown_recipient":
			d.lead = "Nobody has the address"
		case r.Code == "paused":
			d.lead = "Not delivered, because the conversation is paused on their server, to"
		case r.Code == "no_grant":
			d.lead = "Not sent, for lack of a grant, to"
		}
		at := slices.IndexFunc(deliveries, func(other delivery) bool { return other.lead == d.lead })
		if at < 0 {
			at, deliveries = len(deliveries), append(deliveries, d)
		}
		deliveries[at].to = append(deliveries[at].to, r.To)
	}
	return deliveries
}

// refusingPeople is the people who refused a person's message, whom a contact request may reach.
func refusingPeople(m message.Message) (people []string) {
	for _, r := range m.Recipients {
		if m.Label.Kind == "person" && r.Code == "not_accepting" && !strings.Contains(r.To, "/") {
			people = append(people, r.To)
		}
	}
	return people
}
