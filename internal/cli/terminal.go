package cli

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
	"golang.org/x/term"

	"parley/internal/jsonio"
)

// margin starts every line that a user wrote, and no other line, so none can pass for a label.
const margin = "  | "

func isTerminal(file *os.File) bool { return term.IsTerminal(int(file.Fd())) }

// steers reports whether a character can move the cursor, start a line or reorder text.
func steers(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp))
}

// escaped writes such characters as JSON does.
func escaped(text string) string {
	var result strings.Builder
	for _, r := range text {
		if steers(r) {
			fmt.Fprintf(&result, `\u%04x`, r)
		} else {
			result.WriteRune(r)
		}
	}
	return result.String()
}

// say prints one line that holds something from a server.
func say(format string, args ...any) {
	fmt.Println(strings.ReplaceAll(escaped(fmt.Sprintf(format, args...)), "\n", `\n`))
}

func counted(count int, noun string) string {
	if count != 1 {
		noun += "s"
	}
	return fmt.Sprint(count, " ", noun)
}

// quote prints a user's text behind the margin. It is escaped even in a pipe, where a model reads it.
func quote(text string) {
	width, _, _ := term.GetSize(int(os.Stdout.Fd())) // 0 unless it is a terminal
	var result strings.Builder
	for line := range strings.Lines(escaped(strings.ReplaceAll(text, "\r\n", "\n"))) {
		result.WriteString(margin + wrapped(strings.TrimSuffix(line, "\n"), width-len(margin)) + "\n")
	}
	fmt.Print(result.String())
}

// wrapped breaks a long line before the terminal would, because that would skip the margin.
func wrapped(line string, width int) string {
	if width <= 0 {
		return line
	}
	var result strings.Builder
	column := 0
	for _, r := range strings.ReplaceAll(line, "\t", "    ") {
		// Terminals disagree on characters that have no width of their own, so each counts as one.
		cells := max(1, uniseg.StringWidth(string(r)))
		if column += cells; column > width {
			result.WriteString("\n" + margin)
			column = cells
		}
		result.WriteRune(r)
	}
	return result.String()
}

// printJSON escapes more than JSON must, which leaves its meaning the same.
func printJSON(value any) error {
	var encoded bytes.Buffer
	if err := jsonio.WriteLine(&encoded, value); err != nil {
		return err
	}
	_, err := fmt.Print(escaped(encoded.String()))
	return err
}

// interruptibly lets Ctrl-C end a command that is reading standard input.
func interruptibly[T any](ctx context.Context, input func() (T, error)) (none T, _ error) {
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = input()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
