package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"parley/internal/refusal"
)

const maxLinks = 40

var ownFolder = regexp.MustCompile(`/\.(claude|codex|gemini|cursor|vscode|opencode(/plugins)?|github(/hooks)?)$`)

// Apply makes every change or none. Each file is replaced in one step and keeps its mode.
// A file that has changed since the plan was made is refused.
func (plan Plan) Apply() error {
	for _, change := range plan.Changes {
		content, err := os.ReadFile(change.Path)
		if string(content) != change.Old || errors.Is(err, fs.ErrNotExist) != change.Create {
			return refusal.New(refusal.Invalid, "%s has changed since Parley read it.", change.Path).
				Then("Nothing was written. Run the command again.")
		}
	}
	modes := make([]fs.FileMode, len(plan.Changes))
	for i, change := range plan.Changes {
		modes[i] = 0o600
		if info, err := os.Stat(change.Path); err == nil {
			modes[i] = info.Mode().Perm()
		}
		if err := put(change.Path, change.New, modes[i], change.Delete); err != nil {
			for j, done := range slices.Backward(plan.Changes[:i]) {
				err = errors.Join(err, put(done.Path, done.Old, modes[j], done.Create))
			}
			return fmt.Errorf("write %s: %w", change.Path, err)
		}
	}
	return nil
}

func put(path, content string, mode fs.FileMode, remove bool) error {
	folder := filepath.Dir(path)
	if remove {
		err := os.Remove(path)
		// The harness's own folders go too, if that leaves them empty.
		for ownFolder.MatchString(filepath.ToSlash(folder)) && os.Remove(folder) == nil {
			folder = filepath.Dir(folder)
		}
		return err
	}
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	draft, err := os.CreateTemp(folder, ".parley-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	_, err = draft.WriteString(content)
	if err = errors.Join(err, draft.Chmod(mode), draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// resolve follows links to the file that they name, which need not exist yet.
func resolve(path string, links int) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if !errors.Is(err, fs.ErrNotExist) || filepath.Dir(path) == path || links == 0 {
		return resolved, err
	}
	folder, err := resolve(filepath.Dir(path), links)
	if err != nil {
		return "", err
	}
	target, err := os.Readlink(path)
	if err != nil {
		return filepath.Join(folder, filepath.Base(path)), nil
	}
	if !filepath.IsAbs(target) {
		target = filepath.Join(folder, target)
	}
	return resolve(target, links-1)
}
