package client

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"parley/internal/input/address"
)

// folderName is the session that one folder is, for one agent.
type folderName struct {
	Folder string `json:"folder"`
	// Agent is empty if the folder was connected before signing in.
	Agent string `json:"agent"`
	Name  string `json:"name"`
}

// folderNames is oldest first. Of two folders that would have one name, the earlier keeps it.
type folderNames []folderName

func (h Home) folderNames() string { return filepath.Join(string(h), "sessions.json") }

// Key tells one agent's sessions from another's without asking the server, and holds no secret.
func (l Login) Key() string {
	if l.IsSaved() || l.AccessToken == "" {
		return l.Agent
	}
	return fmt.Sprintf("token %.12x", sha256.Sum256([]byte(l.AccessToken)))
}

// SuggestSession gives the name that a folder should have, and records nothing. current is the name
// that it was connected with, if any. That stays, unless it is the folder's own and was another's first.
func (h Home) SuggestSession(login Login, folder, current string) (string, error) {
	var names folderNames
	if err := read(h.folderNames(), &names); err != nil {
		return "", err
	}
	return names.suggest(folderName{Folder: realPath(folder), Agent: login.Key(), Name: current}, filepath.Base(folder))
}

// NameSession is SuggestSession for a folder that has no entry, and keeps the name for it.
func (h Home) NameSession(ctx context.Context, login Login, folder string) (string, error) {
	name, err := h.SuggestSession(login, folder, "")
	if err != nil {
		return "", err
	}
	return h.record(ctx, folderName{realPath(folder), login.Key(), name}, func(names folderNames, own folderName) string {
		// Another folder may have taken it since.
		own.Name = ""
		name, _ := names.suggest(own, filepath.Base(folder))
		return name
	}), nil
}

// KeepSession records the name in a folder's entry, so that no other folder is given it.
func (h Home) KeepSession(ctx context.Context, login Login, folder, name string) {
	h.record(ctx, folderName{realPath(folder), login.Key(), name}, func(folderNames, folderName) string { return name })
}

// record ignores a failure to write: a command must still work in a sandbox that keeps it out of Home.
func (h Home) record(ctx context.Context, own folderName, decide func(folderNames, folderName) string) string {
	var known folderNames
	if read(h.folderNames(), &known) == nil && slices.Contains(known, own) {
		return own.Name
	}
	_, _ = update(ctx, h.folderNames(), func(names *folderNames) error {
		if own.Name = decide(*names, own); !slices.Contains(*names, own) {
			*names = append(slices.DeleteFunc(*names, func(n folderName) bool {
				return n.Folder == own.Folder && n.Agent == own.Agent || !n.exists()
			}), own)
		}
		return nil
	})
	return own.Name
}

func (n folderName) exists() bool {
	_, err := os.Stat(n.Folder)
	return !os.IsNotExist(err)
}

func (names folderNames) suggest(own folderName, base string) (string, error) {
	plain, err := address.SessionName(base)
	if own.Name != "" && own.Name != plain {
		return own.Name, nil
	}
	if at := slices.IndexFunc(names, func(n folderName) bool { return n.Folder == own.Folder && n.Agent == own.Agent }); at >= 0 {
		if own.Name == "" {
			return names[at].Name, nil
		} else if names[at].Name == own.Name && !names[:at].taken(own, own.Name) {
			return own.Name, nil
		}
	}
	if err != nil {
		return "", err
	}
	withParent, _ := address.SessionName(filepath.Base(filepath.Dir(own.Folder)) + "-" + plain)
	candidates := []string{plain, withParent}
	// A new token is a new key, and must not make two folders swap their names.
	if slices.ContainsFunc(names, func(n folderName) bool { return n.Folder == own.Folder && n.Name == withParent }) && own.Name == "" {
		candidates = candidates[1:]
	}
	for _, name := range candidates {
		if name != "" && !names.taken(own, name) {
			return name, nil
		}
	}
	return fmt.Sprintf("%.40s-%.4x", plain, sha256.Sum256([]byte(own.Folder))), nil
}

func (names folderNames) taken(own folderName, name string) bool {
	return slices.ContainsFunc(names, func(n folderName) bool {
		return n.Name == name && n.Folder != own.Folder && (n.Agent == own.Agent || n.Agent == "" || own.Agent == "") && n.exists()
	})
}
