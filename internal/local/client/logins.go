package client

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"parley/internal/input/address"
	"parley/internal/local/harness"
	"parley/internal/refusal"
)

// Login is the credential of one agent on one server.
type Login struct {
	Server        string `json:"server"`
	Agent         string `json:"agent"`
	AccessToken   string `json:"access_token"`
	RefreshToken  string `json:"refresh_token"`
	TokenEndpoint string `json:"token_endpoint"`
	// Folders are those in which it was chosen, and when.
	Folders map[string]time.Time `json:"folders"`
}

// IsSaved is false for a token from the environment.
func (l Login) IsSaved() bool { return l.Agent != "" }

// PathOf is the file of a saved login.
func (h Home) PathOf(l Login) string { return fileFor(h.logins(), l.Server, l.Agent) }

// Choice says which login a command wants. Any part but Folder may be empty.
type Choice struct {
	Server, Agent, Folder string
	// Token and TokenServer are PARLEY_TOKEN and PARLEY_URL.
	Token, TokenServer string
}

// Find picks the token in the environment, else the login that was last chosen in the nearest
// folder, else the only one. It never guesses between two agents.
func (h Home) Find(choice Choice) (login Login, err error) {
	if choice.Server != "" {
		if choice.Server, err = harness.ServerURL(choice.Server); err != nil {
			return login, err
		}
	}
	// A hook's --url comes from a file in the working folder, which must not redirect this token.
	tokenServer, _ := harness.ServerURL(choice.TokenServer)
	if token := strings.TrimSpace(choice.Token); token != "" && choice.Agent == "" && (choice.TokenServer == "" || tokenServer == choice.Server) {
		if choice.Server == "" {
			return login, refusal.New(refusal.Invalid, "PARLEY_TOKEN is set, but PARLEY_URL is not.").Then("Set it to the server that the token is for.")
		} else if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r >= unicode.MaxASCII }) {
			return login, refusal.New(refusal.Invalid, "PARLEY_TOKEN holds characters that no token has.").Then("Copy the token again.")
		}
		return Login{Server: choice.Server, AccessToken: token}, nil
	}
	logins, err := h.matching(choice)
	if err != nil {
		return login, err
	}
	if nearest, found := chosenIn(choice.Folder, logins); found {
		return nearest, nil
	} else if len(logins) == 1 {
		return logins[0], nil
	} else if len(logins) == 0 {
		return login, notSignedIn(choice)
	}
	names := make([]string, len(logins))
	for i, l := range logins {
		names[i] = l.Agent + " on " + l.Server
	}
	slices.Sort(names)
	return login, refusal.New(refusal.Invalid, "Several agents are signed in, and none belongs to this folder: %s.", strings.Join(names, ", ")).
		Then("Choose with --agent and --url, or run parley connect here with them.")
}

func notSignedIn(choice Choice) error {
	who, server := "No agent is", "URL"
	if choice.Agent != "" {
		who = choice.Agent + " is not"
	}
	if choice.Server != "" {
		server = choice.Server
	}
	return refusal.New(refusal.Unauthenticated, "%s signed in.", who).Then(`Run "parley login %s", or set PARLEY_URL and PARLEY_TOKEN.`, server)
}

func (h Home) matching(choice Choice) (logins []Login, err error) {
	if choice.Agent != "" {
		agent, err := address.Parse(choice.Agent)
		if err != nil {
			return nil, err
		}
		choice.Agent = agent.String()
	}
	entries, err := os.ReadDir(h.logins())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		var l Login
		if err := read(filepath.Join(h.logins(), entry.Name()), &l); err != nil {
			return nil, err
		}
		if (choice.Server == "" || harness.IsSameServer(choice.Server, l.Server)) && (choice.Agent == "" || choice.Agent == l.Agent) {
			logins = append(logins, l)
		}
	}
	return logins, nil
}

func chosenIn(folder string, logins []Login) (latest Login, found bool) {
	for folder = realPath(folder); ; folder = filepath.Dir(folder) {
		latest, found = lastChosen(folder, logins)
		// A worktree has its repository's agent, wherever it lies.
		if main := harness.MainCheckout(folder); !found && main != "" {
			latest, found = lastChosen(realPath(main), logins)
		}
		if found || filepath.Dir(folder) == folder {
			return latest, found
		}
	}
}

func lastChosen(folder string, logins []Login) (latest Login, found bool) {
	for _, l := range logins {
		if l.Folders[folder].After(latest.Folders[folder]) {
			latest, found = l, true
		}
	}
	return latest, found
}

func realPath(folder string) string {
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	if resolved, err := filepath.EvalSymlinks(folder); err == nil {
		return resolved
	}
	return folder
}

// Save stores a new login, and chooses it for a folder and those inside it.
func (h Home) Save(ctx context.Context, login Login, folder string) error {
	return h.choose(ctx, login, folder, func(saved *Login) { *saved = login })
}

// Choose makes a saved login the one for a folder and those inside it.
func (h Home) Choose(ctx context.Context, login Login, folder string) error {
	return h.choose(ctx, login, folder, func(*Login) {})
}

func (h Home) choose(ctx context.Context, login Login, folder string, change func(*Login)) error {
	_, err := update(ctx, h.PathOf(login), func(saved *Login) error {
		folders := map[string]time.Time{}
		maps.Copy(folders, saved.Folders)
		folders[realPath(folder)] = time.Now()
		change(saved)
		saved.Folders = folders
		return nil
	})
	return err
}
