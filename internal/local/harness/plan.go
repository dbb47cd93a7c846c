package harness

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"

	"parley/internal/input/address"
	"parley/internal/refusal"
)

// noSettings allows for the $schema that opencode adds to each file it reads.
var noSettings = regexp.MustCompile(`^\s*(\{\s*("\$schema":\s*"[^"]*"\s*)?\})?\s*$`)

var plainName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,23}$`)

// Plan is what connecting or disconnecting would do. Making one changes nothing.
type Plan struct {
	// Session is the name that the entry and the hook are given.
	Session string
	// Changes is empty if everything is as it should be already.
	Changes []Change
	// Notes are what the person should know before agreeing.
	Notes []string
}

// Change is one file's content before and after. Path has its links resolved.
type Change struct {
	Path, Old, New string
	Create, Delete bool
}

type planner struct {
	Setup
	harness    Harness
	repository repository
	removing   bool
	// checking lets pass what an earlier release wrote differently, if it still works.
	checking bool
	changes  []Change
	notes    []string
}

// Connect plans the MCP entry and the wake-up hook for one folder.
func (h Harness) Connect(setup Setup) (plan Plan, err error) {
	if setup.URL, err = ServerURL(setup.URL); err != nil {
		return Plan{}, err
	}
	return h.plan(&planner{Setup: setup})
}

// Disconnect plans taking out what Connect put in, and keeps whatever else has changed since.
func (h Harness) Disconnect(setup Setup) (Plan, error) {
	return h.plan(&planner{Setup: setup, removing: true})
}

// Check plans what a connection's files lack to work with this program. It leaves the allowed tools alone.
func (c Connection) Check(setup Setup) (Plan, error) {
	setup.Folder, setup.Name, setup.Session, setup.Agent, setup.Remote = c.Folder, c.Name, c.Session, c.Agent, c.Remote
	setup.URL, setup.Tools = c.URL, nil
	return c.Harness.plan(&planner{Setup: setup, checking: true})
}

// EntryName reads the name for an entry. Harnesses make their tools' names from it, and Gemini CLI
// splits those at underscores.
func EntryName(typed string) (string, error) {
	name := cmp.Or(strings.ToLower(strings.TrimSpace(typed)), DefaultName)
	if !plainName.MatchString(name) {
		return "", refusal.New(refusal.Invalid, "%.40q cannot name an entry.", typed).Then("Use up to 24 letters, digits and hyphens, starting with a letter.")
	}
	return name, nil
}

func (h Harness) plan(p *planner) (plan Plan, err error) {
	if p.Name, err = EntryName(p.Name); err != nil {
		return Plan{}, err
	}
	name := cmp.Or(p.Session, h.connectionIn(p.Name, p.Folder).Session, filepath.Base(p.Folder))
	if p.Session, err = address.SessionName(name); err != nil {
		return Plan{}, refusal.New(refusal.Invalid, "%s", refusalMessage(err)).Then("Choose a name with PARLEY_SESSION.")
	}
	if p.Folder, err = filepath.EvalSymlinks(p.Folder); err != nil {
		return Plan{}, err
	}
	p.harness, p.repository = h, findRepository(p.Folder)
	if err := cmp.Or(h.entry.write(p), h.hooks(p)); err != nil {
		return Plan{}, err
	}
	if err := p.keepOutOfGit(); err != nil {
		return Plan{}, err
	}
	p.noteSending()
	if !p.removing && isSameFile(p.Folder, p.Home) {
		p.note("This is your home folder. Run parley connect in the folder where the agent works, to give it a session of its own.")
	}
	return Plan{Session: p.Session, Changes: p.changes, Notes: p.notes}, nil
}

func refusalMessage(err error) string {
	if refused, ok := errors.AsType[*refusal.Error](err); ok {
		return refused.Message
	}
	return err.Error()
}

func (p *planner) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

// edit plans a change to one file, on top of any that is planned for it already.
func (p *planner) edit(path string, rewrite func(old string) (string, error)) error {
	refuse := func(reason error) error {
		return refusal.New(refusal.Invalid, "Parley cannot edit %s: %v.", path, reason).
			Then("Nothing was changed. Correct that file and try again.")
	}
	target, err := resolve(path, maxLinks)
	if err != nil {
		return refuse(err)
	}
	content, err := os.ReadFile(target)
	change := Change{Path: target, Old: string(content), New: string(content), Create: errors.Is(err, fs.ErrNotExist)}
	if err != nil && !change.Create {
		return refuse(err)
	}
	if !utf8.Valid(content) {
		return refuse(errors.New("it is not saved as UTF-8"))
	}
	if i := slices.IndexFunc(p.changes, func(c Change) bool { return c.Path == target }); i >= 0 {
		change = p.changes[i]
		p.changes = slices.Delete(p.changes, i, i+1)
	}
	bom, text := splitBOM(change.New)
	if text, err = rewrite(text); err != nil {
		return refuse(err)
	}
	if change.New = bom + text; change.New != change.Old {
		change.Delete = p.removing && noSettings.MatchString(text) && target == path && !isTracked(target)
		p.changes = append(p.changes, change)
	}
	return nil
}

func (p *planner) editJSON(path string, change func(*document)) error {
	return p.edit(path, func(old string) (string, error) {
		d, err := parseDocument(old)
		if err != nil {
			return "", err
		}
		if change(d); d.err != nil || d.String() == d.original {
			return old, d.err
		}
		if !p.removing && !p.harness.entry.comments && !d.root.IsStandard() {
			p.note("%s has comments or trailing commas. They are kept, but %s may not read the file.", path, p.harness.Title)
		}
		return d.String(), nil
	})
}

func splitBOM(content string) (bom, text string) {
	text = strings.TrimPrefix(content, "\ufeff")
	return content[:len(content)-len(text)], text
}

func newlineOf(text string) string {
	if strings.Contains(text, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

// String shows the plan as a diff. It has no context lines, which could be other servers' keys.
func (plan Plan) String() string {
	if len(plan.Changes) == 0 {
		return "Nothing needs to change.\n"
	}
	var text strings.Builder
	for _, change := range plan.Changes {
		verb, before, after := "Change", strings.ReplaceAll(change.Old, "\r", ""), strings.ReplaceAll(change.New, "\r", "")
		if change.Create {
			verb = "Create"
		} else if change.Delete {
			verb, after = "Delete", ""
		}
		// The edits come from these same texts, so they always apply.
		diff, _ := udiff.ToUnified("", "", before, udiff.Lines(before, after), 0)
		fmt.Fprintf(&text, "%s %s\n%s\n", verb, change.Path, strings.TrimPrefix(diff, "--- \n+++ \n"))
	}
	for _, note := range plan.Notes {
		fmt.Fprintf(&text, "Note: %s\n", note)
	}
	return text.String()
}
