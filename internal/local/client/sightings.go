package client

import (
	"os"
	"path/filepath"
	"time"
)

// Sighting is a file whose time says when a harness last did something, for parley doctor.
type Sighting string

// Sightings gives when a harness last started `parley mcp` as this session, and last got a call through it.
func (h Home) Sightings(login Login, session, harness string) (started, called Sighting) {
	file := func(what string) Sighting {
		return Sighting(fileFor(filepath.Join(string(h), "seen"), login.Server, login.Key(), session, harness, what))
	}
	return file("started"), file("called")
}

// Note sets the time to now. A failure only leaves doctor with less to report.
func (s Sighting) Note() {
	if now := time.Now(); os.Chtimes(string(s), now, now) != nil && os.MkdirAll(filepath.Dir(string(s)), 0o700) == nil {
		_ = os.WriteFile(string(s), nil, 0o600)
	}
}

// Last is zero if it has not happened.
func (s Sighting) Last() time.Time {
	info, err := os.Stat(string(s))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}
