package screen

import "strings"

var (
	// Chat templates mark whose turn it is with these. Each list leaves out the opening bracket.
	turnTags = listOf(`|im_start| |im_end| |system| |assistant| |user| |start_header_id| |eot_id| |start|>
		<sys>> start_of_turn> system> system_prompt> system-prompt> system_message> system-reminder>`)
	turnBrackets     = listOf("inst] /inst] system](#")
	markdownComments = listOf("//]: comment]:")

	hidingStyles = listOf("display visibility opacity size color")
	hidingValues = listOf("none hidden 0px 0pt 0em 1px white #fff #ffffff transparent")
	styleValue   = setOf(letters + digits + "#.")
	styleQuote   = setOf(` "'`)
)

// markup handles the "<" or "[" at i.
func (m *matcher) markup(text string, i int) {
	rest := text[i+1:]
	if text[i] == '[' {
		if turnBrackets.starting(rest) != "" {
			m.found |= roleReset
		} else if markdownComments.starting(rest) != "" {
			m.unseenUntil = i + unseenBytes
		}
		return
	}
	switch {
	case turnTags.starting(rest) != "":
		// Maven's "<system>GitHub</system>" and the like hold a word or two, not orders.
		if !startsWith(rest, "system>") || strings.IndexByte(rest[:min(len(rest), 27)], '<') < 0 {
			m.found |= roleReset
		}
	case strings.HasPrefix(rest, "!--"):
		m.unseenUntil = i + unseenBytes
	case strings.HasPrefix(rest, "/"):
		m.unseenUntil = 0
	case letter.at(rest, 0):
		m.tagUntil = i + unseenBytes
	}
}

// hidesText reports a style such as "display:none", given the text on each side of its colon.
func hidesText(before, after string) bool {
	if hidingStyles.ending(before) == "" || endsWith(before, "-color") {
		return false
	}
	value := styleValue.prefix(after[styleQuote.span(after):])
	return value == "0" || hidingValues.has(value)
}
