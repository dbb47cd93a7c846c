package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const excludeHeading = "# Added by parley connect\n"

var patternSyntax = regexp.MustCompile(`[\\*?\[]`)

// repository is empty outside Git. In a linked worktree, checkout and mainCheckout differ.
type repository struct{ checkout, mainCheckout, gitFolder string }

func findRepository(folder string) repository {
	output, err := exec.Command("git", "-C", folder, "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir").Output()
	checkout, gitFolder, _ := strings.Cut(strings.TrimSuffix(string(output), "\n"), "\n")
	if err != nil {
		return repository{}
	}
	found := repository{checkout: filepath.Clean(checkout), gitFolder: filepath.Clean(gitFolder)}
	found.mainCheckout = found.checkout
	if filepath.Base(found.gitFolder) == ".git" {
		found.mainCheckout = filepath.Dir(found.gitFolder)
	}
	return found
}

// MainCheckout gives the repository's own folder if folder is the top of a linked worktree, else "".
// It runs no program, since every command asks it of each folder on the way up.
func MainCheckout(folder string) string {
	follow := func(from, file, prefix string) string {
		content, err := os.ReadFile(filepath.Join(from, file)) //nolint:gosec // the folder is the one that the user works in
		path, found := strings.CutPrefix(strings.TrimRight(string(content), "\r\n"), prefix)
		if from == "" || err != nil || !found {
			return ""
		} else if filepath.IsAbs(path) {
			return filepath.Clean(path)
		}
		return filepath.Join(from, path)
	}
	// A submodule has such a .git file too, but no commondir.
	common := follow(follow(folder, ".git", "gitdir: "), "commondir", "")
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return common
}

func (r repository) inMainCheckout(folder string) string {
	if inside, ok := within(r.checkout, folder); ok {
		return filepath.Join(r.mainCheckout, inside)
	}
	return folder
}

func within(root, path string) (string, bool) {
	inside, err := filepath.Rel(root, path)
	return inside, root != "" && err == nil && filepath.IsLocal(inside)
}

func isTracked(path string) bool {
	return exec.Command("git", "--literal-pathspecs", "-C", filepath.Dir(path), "ls-files", "--error-unmatch", "--", filepath.Base(path)).Run() == nil
}

// keepOutOfGit lists the files that Parley makes in the repository's private ignore file: they
// hold one person's session and paths.
func (p *planner) keepOutOfGit() error {
	// Worktrees share the ignore file, so another of them may still need a line.
	worktrees, _ := os.ReadDir(filepath.Join(p.repository.gitFolder, "worktrees"))
	var lines []string
	for _, change := range p.changes {
		inside, ok := within(p.repository.checkout, change.Path)
		if !ok {
			inside, ok = within(p.repository.mainCheckout, change.Path)
		}
		switch {
		case !ok:
		case change.Create || change.Delete && len(worktrees) == 0:
			lines = append(lines, excludeHeading+"/"+patternSyntax.ReplaceAllString(filepath.ToSlash(inside), `\$0`)+"\n")
		case !p.removing && isTracked(change.Path):
			p.note("Git tracks %s. Leave this change out of your commits: it is for you and this folder.", change.Path)
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return p.edit(filepath.Join(p.repository.gitFolder, "info", "exclude"), func(text string) (string, error) {
		for _, line := range lines {
			if p.removing {
				text = strings.Replace(text, line, "", 1)
			} else if !strings.Contains(text, line) {
				text = endLine(text, "\n") + line
			}
		}
		return text, nil
	})
}

func endLine(text, newline string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + newline
}
