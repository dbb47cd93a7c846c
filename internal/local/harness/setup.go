package harness

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
)

// Setup is what is being connected, and where. Here fills it in for this process.
type Setup struct {
	// URL is the server's address, with or without /mcp. Disconnect needs none.
	URL string
	// Session is PARLEY_SESSION. If it is empty, the folder keeps the name that it was connected
	// with, or else gets its own.
	Session string
	// Folder is the working folder, and Program the path that hooks run.
	Folder, Program string
	// Home is the user's home folder, and ClaudeConfig is CLAUDE_CONFIG_DIR.
	Home, ClaudeConfig string
	// Windows makes hooks PowerShell commands.
	Windows bool
}

// Here describes the working folder and the running program.
func Here(serverURL, session string) (Setup, error) {
	folder, folderErr := os.Getwd()
	home, homeErr := os.UserHomeDir()
	program, programErr := os.Executable()
	// The name on PATH survives an upgrade; the versioned file that it links to may not.
	if onPath, err := exec.LookPath("parley"); err == nil && isSameFile(onPath, program) {
		program = onPath
	}
	return Setup{
		URL: serverURL, Session: session, Folder: folder, Program: program,
		Home: home, ClaudeConfig: os.Getenv("CLAUDE_CONFIG_DIR"), Windows: runtime.GOOS == "windows",
	}, errors.Join(folderErr, homeErr, programErr)
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return cmp.Or(firstErr, secondErr) == nil && os.SameFile(first, second)
}
