package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"

	"parley/internal/input/address"
)

// Session names the session of a command run in folder: chosen (PARLEY_SESSION) if it is set, else
// the name that this folder or one above it was connected with, else the folder's own name.
// An agent thus stays in its session when it changes to a subfolder.
func Session(chosen, folder string) (string, error) {
	if chosen != "" {
		return address.SessionName(chosen)
	}
	running := slices.DeleteFunc(All(), func(h Harness) bool { return os.Getenv(h.marker) == "" })
	return address.SessionName(cmp.Or(nearestSession(folder, running...), nearestSession(folder, All()...), filepath.Base(folder)))
}

// ConnectedFolder gives the closest folder, from folder upwards, that has this harness's entry.
func (h Harness) ConnectedFolder(folder string) (connected string, found bool) {
	connected, session := nearestEntry(folder, h)
	return connected, session != ""
}

func nearestSession(folder string, harnesses ...Harness) string {
	_, session := nearestEntry(folder, harnesses...)
	return session
}

// nearestEntry gives the closest folder, from folder upwards, that has an entry of one of the
// harnesses, and the name in that entry. Both are empty if there is none.
func nearestEntry(folder string, harnesses ...Harness) (connected, session string) {
	for {
		for _, h := range harnesses {
			if session := h.entry.session(folder); session != "" {
				return folder, session
			}
		}
		if filepath.Dir(folder) == folder {
			return "", ""
		}
		folder = filepath.Dir(folder)
	}
}
