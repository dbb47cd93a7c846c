package cli

import (
	"fmt"
	"slices"
	"strings"

	"parley/internal/api"

	"github.com/alecthomas/kong"
)

// Each script hands the words so far to "parley complete", and offers files if that prints nothing.
var completionScripts = map[string]string{
	"bash": `_parley() {
  local IFS=$'\n'
  COMPREPLY=($(parley complete -- "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null))
}
complete -o default -F _parley parley
`,
	"zsh": `#compdef parley
_parley() {
  local -a found
  found=(${(f)"$(parley complete -- "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _parley ]]; then _parley; else compdef _parley parley; fi
`,
	"fish": `function __parley_complete
  set -l words (commandline -opc)
  set -l current (commandline -ct)
  set -l found (parley complete -- $words[2..] "$current" 2>/dev/null)
  if set -q found[1]
    printf '%s\n' $found
  else
    __fish_complete_path "$current"
  end
end
complete -c parley -f -a '(__parley_complete)'
`,
}

type completion struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

func (c *completion) Run() error {
	_, err := fmt.Print(completionScripts[c.Shell])
	return err
}

type complete struct {
	Words []string `arg:""`
}

// Run prints what the last word could become.
func (c *complete) Run(parsed *kong.Context) error {
	before, last := c.Words[:len(c.Words)-1], c.Words[len(c.Words)-1]
	for _, word := range candidates(parsed.Model.Node, before, last) {
		if word != "" && strings.HasPrefix(word, last) {
			fmt.Println(word)
		}
	}
	return nil
}

func candidates(command *kong.Node, before []string, last string) (words []string) {
	var wantsValue *kong.Flag
	positionals := 0
	for _, word := range before {
		if wantsValue != nil {
			if word != "=" { // bash makes a word of it
				wantsValue = nil
			}
		} else if at := slices.IndexFunc(command.Children, func(child *kong.Node) bool { return child.Name == word }); at >= 0 {
			command = command.Children[at]
		} else if at := slices.IndexFunc(command.Flags, func(flag *kong.Flag) bool { return "--"+flag.Name == word && !flag.IsBool() }); at >= 0 {
			wantsValue = command.Flags[at]
		} else if !strings.HasPrefix(word, "-") {
			positionals++
		}
	}
	switch {
	case wantsValue != nil:
		return choicesFor(wantsValue.Value)
	case strings.HasPrefix(last, "-"):
		for _, flag := range slices.Concat(command.AllFlags(true)...) {
			words = append(words, "--"+flag.Name)
		}
	case len(command.Positional) > 0:
		if positionals < len(command.Positional) {
			return choicesFor(command.Positional[positionals])
		}
	default:
		for _, child := range command.Children {
			if !child.Hidden {
				words = append(words, child.Name)
			}
		}
	}
	return words
}

// choicesFor also reads a tag such as words:"update_task.state", which names a tool's argument. Unlike
// kong's enum, that leaves it to the server to say what it takes.
func choicesFor(value *kong.Value) []string {
	if tool, argument, ok := strings.Cut(value.Tag.Get("words"), "."); ok {
		return wordsOf(api.Named(tool), argument)
	}
	return value.EnumSlice()
}

func wordsOf(tool *api.Operation, argument string) []string {
	return tool.Params[slices.IndexFunc(tool.Params, func(p api.Param) bool { return p.Name == argument })].Schema.Enum
}
