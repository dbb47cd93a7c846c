package harness

import (
	"regexp"
	"slices"
	"strings"
)

const (
	// backgroundSeconds is three weeks: in milliseconds it still fits a JavaScript timer.
	backgroundSeconds = 21 * 24 * 60 * 60
	foregroundSeconds = 10
)

var (
	plainWord       = regexp.MustCompile(`^[\w./:-]+$|^@[\w-]+/[\w-]+$`)
	nameFlag        = regexp.MustCompile(` --name ([a-z0-9-]+)(; exit \$LASTEXITCODE)?$`)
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

// identity is the flags that the hook and `parley mcp` share, so that they are the same session.
func (p *planner) identity() []string {
	flags := append(sessionArguments(p.Session), "--url", p.URL)
	if p.Agent != "" {
		flags = append(flags, "--agent", p.Agent)
	}
	if p.Name != DefaultName {
		flags = append(flags, "--name", p.Name)
	}
	return flags
}

func (p *planner) arguments() []string {
	return append([]string{p.Program, "hook", p.harness.Name}, p.identity()...)
}

func (p *planner) serverArguments() []string {
	return slices.Concat([]string{p.Program, "mcp"}, p.identity(), []string{"--harness", p.harness.Name, "--folder", p.Folder})
}

func flagValue(arguments []any, flag string) string {
	for i, argument := range arguments {
		word, _ := argument.(string)
		if value, found := strings.CutPrefix(word, flag+"="); found {
			return value
		} else if word == flag && i+1 < len(arguments) {
			value, _ := arguments[i+1].(string)
			return value
		}
	}
	return ""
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

// isHook recognises the hook of this entry, whatever program, session, agent and server it was written for.
func (p *planner) isHook(item any) bool {
	command, name := strings.ReplaceAll(commandOf(item), "'", ""), DefaultName
	if match := nameFlag.FindStringSubmatch(command); match != nil {
		name = match[1]
	}
	return name == p.Name && strings.Contains(command, " hook "+p.harness.Name+" --session")
}

// fileName is for a file that holds only this entry's hook.
func (p *planner) fileName(extension string) string {
	if p.Name == DefaultName {
		return DefaultName + extension
	}
	return DefaultName + "-" + p.Name + extension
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
