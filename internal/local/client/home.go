package client

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/gofrs/flock"

	"parley/internal/jsonio"
)

const lockPoll = 5 * time.Millisecond

// Home is the private folder that holds this user's sign-ins and wake-up cursors.
type Home string

// DefaultHome is "parley" in the user's configuration folder.
func DefaultHome() (Home, error) {
	config, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("there is nowhere to keep sign-ins and wake-ups: %w", err)
	}
	return Home(filepath.Join(config, "parley")), nil
}

// Waking is the folder for the state of whatever waits for mail.
func (h Home) Waking() string { return filepath.Join(string(h), "waking") }

func (h Home) logins() string { return filepath.Join(string(h), "logins") }

func fileFor(folder string, key ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(key, "\n")))
	return filepath.Join(folder, fmt.Sprintf("%x.json", sum[:12]))
}

// read leaves value as it is if there is no file.
func read(path string, value any) error {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err == nil && json.Unmarshal(content, value, jsonio.AnyCase) != nil {
		return fmt.Errorf("%s is damaged; delete it and try again", path)
	}
	return err
}

// update changes a JSON file while no other process does. The file is replaced in one step, so
// readers need no lock, and only its owner can read it.
func update[T any](ctx context.Context, path string, change func(*T) error) (value T, err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return value, err
	}
	lock := flock.New(path + ".lock")
	if _, err := lock.TryLockContext(ctx, lockPoll); err != nil {
		return value, err
	}
	defer lock.Close()
	if err := read(path, &value); err != nil {
		return value, err
	}
	if err := change(&value); err != nil {
		return value, err
	}
	draft, err := os.CreateTemp(filepath.Dir(path), ".draft-*")
	if err != nil {
		return value, err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(jsonio.WriteLine(draft, value), draft.Sync(), draft.Close()); err != nil {
		return value, err
	}
	return value, os.Rename(draft.Name(), path)
}
