package activity_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"parley/internal/owner/activity"
)

var (
	sqlComment  = regexp.MustCompile(`--.*`)
	sqlFunction = regexp.MustCompile(`^\w+\.(\w+)\(`)
	kindLiteral = regexp.MustCompile(`(?:^|THEN |ELSE )'(\w+)'`)
)

// arguments splits what follows an opening bracket, up to its closing one.
func arguments(sql string) (args []string) {
	depth, start, quoted := 0, 0, false
	for i, c := range sql {
		switch {
		case c == '\'':
			quoted = !quoted
		case quoted:
		case c == '(' || c == '[':
			depth++
		case depth > 0 && (c == ')' || c == ']'):
			depth--
		case depth == 0 && (c == ',' || c == ')'):
			args, start = append(args, strings.TrimSpace(sql[start:i])), i+1
			if c == ')' {
				return args
			}
		}
	}
	return args
}

// kindsPassedTo finds the words that the rules pass to a function at one position. Where a function
// hands on a parameter of its own, it follows that function's callers.
func kindsPassedTo(t *testing.T, functions []string, name string, position int) (kinds []string) {
	call := regexp.MustCompile(`[^.\w]` + name + `\(`)
	for _, function := range functions {
		for _, at := range call.FindAllStringIndex(function, -1) {
			argument, head := arguments(function[at[1]:])[position], sqlFunction.FindStringSubmatch(function)
			literals := kindLiteral.FindAllStringSubmatch(argument, -1)
			for _, literal := range literals {
				kinds = append(kinds, literal[1])
			}
			parameter := slices.IndexFunc(arguments(function[len(head[0]):]), func(p string) bool { return strings.HasPrefix(p, argument+" ") })
			if parameter >= 0 {
				kinds = append(kinds, kindsPassedTo(t, functions, head[1], parameter)...)
			} else if len(literals) == 0 || strings.Contains(argument, "||") {
				t.Errorf("%s records the kind %s, which this test cannot read; write it as a literal", head[1], argument)
			}
		}
	}
	return kinds
}

func TestEveryRecordedKindHasASentence(t *testing.T) {
	files, _ := filepath.Glob("../../db/rules/*/*.sql")
	var functions []string
	for _, file := range files {
		sql, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		functions = append(functions, strings.Split(sqlComment.ReplaceAllString(string(sql), ""), "CREATE FUNCTION ")[1:]...)
	}
	kinds := kindsPassedTo(t, functions, "record", 1)
	for _, known := range []string{"signed_in", "unblocked", "message_edited"} {
		if !slices.Contains(kinds, known) {
			t.Errorf("the search of the rules missed %s", known)
		}
	}
	for _, kind := range kinds {
		if sentence := (activity.Entry{Kind: kind}).Sentence("@ana"); strings.Contains(sentence, "recorded as "+kind) || strings.Contains(sentence, "{") {
			t.Errorf("the rules record %s, which needs a sentence in sentence.go; it reads %q", kind, sentence)
		}
	}
}
