package harness

import (
	"regexp"
	"strings"
)

const (
	// backgroundSeconds is three weeks: in milliseconds it still fits a JavaScript timer.
	backgroundSeconds = 21 * 24 * 60 * 60
	foregroundSeconds = 10
)

var (
	plainWord       = regexp.MustCompile(`^[\w./:-]+$`)
	powerShellQuote = regexp.MustCompile("['\u2018-\u201b]")
)

func posixWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	// Gemini CLI expands $NAME even inside quotes, so the quotes end after each dollar sign.
	return "'" + strings.NewReplacer("'", `'\''`, "$", "$''").Replace(word) + "'"
}

func powerShellWord(word string) string {
	return "'" + powerShellQuote.ReplaceAllString(word, "$0$0") + "'"
}

func sessionArguments(session string) []string {
	if strings.HasPrefix(session, "-") {
		return []string{"--session=" + session}
	}
	return []string{"--session", session}
}

func (p *planner) arguments() []string {
	return append(append([]string{p.Program, "hook", p.harness.Name}, sessionArguments(p.Session)...), "--url", p.URL)
}

func (p *planner) words(arguments ...string) string {
	quote := posixWord
	if p.Windows {
		quote = powerShellWord
	}
	quoted := make([]string, len(arguments))
	for i, argument := range arguments {
		quoted[i] = quote(argument)
	}
	return strings.Join(quoted, " ")
}

// command is the hook as a line for the harness's shell.
func (p *planner) command() string {
	if p.Windows {
		return "& " + p.words(p.arguments()...) + "; exit $LASTEXITCODE"
	}
	return p.words(p.arguments()...)
}

func (p *planner) sessionFlag(session string) string {
	return " " + p.words(append(sessionArguments(session), "--url")...) + " "
}

// isHook recognises Parley's hook whatever program, session and server it was written for.
func (p *planner) isHook(item any) bool {
	return strings.Contains(strings.ReplaceAll(commandOf(item), "'", ""), " hook "+p.harness.Name+" --session")
}

func commandOf(item any) string {
	command, _ := lookUp(item, "command").(string)
	return command
}

// setHook leaves hook as the only one of Parley's under each event, or none when removing.
func (p *planner) setHook(d *document, hook object, isOurs func(any) bool, events ...string) {
	for _, event := range events {
		d.setItem([]string{"hooks", event}, p.unlessRemoving(hook), isOurs)
	}
}

func (p *planner) unlessRemoving(value any) any {
	if p.removing {
		return nil
	}
	return value
}
