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
	// Name is the entry's; empty means DefaultName.
	Name string
	// Session is the session's name. If it is empty, the folder keeps the name that it was connected
	// with, or else gets its own.
	Session string
	// Agent is the saved sign-in that the entry and the hook use. Token is whether they use PARLEY_TOKEN.
	Agent string
	Token bool
	// Remote asks for an HTTP entry, and PrivateNetwork is whether that server may be on one.
	Remote, PrivateNetwork bool
	// Tools are allowed in advance, those that send only if Unattended.
	Tools      []Tool
	Unattended bool
	// Folder is the working folder, and Program the path that hooks run.
	Folder, Program string
	// Home is the user's home folder, and ClaudeConfig is CLAUDE_CONFIG_DIR.
	Home, ClaudeConfig string
	// Windows makes hooks PowerShell commands.
	Windows bool
}

// Here describes the working folder and the running program.
func Here() (Setup, error) {
	folder, folderErr := os.Getwd()
	home, homeErr := os.UserHomeDir()
	program, programErr := os.Executable()
	// The name on PATH survives an upgrade; the versioned file that it links to may not.
	if onPath, err := exec.LookPath("parley"); err == nil && isSameFile(onPath, program) {
		program = onPath
	}
	return Setup{
		Folder: folder, Program: program,
		Home: home, ClaudeConfig: os.Getenv("CLAUDE_CONFIG_DIR"), Windows: runtime.GOOS == "windows",
	}, errors.Join(folderErr, homeErr, programErr)
}

func isSameFile(a, b string) bool {
	first, firstErr := os.Stat(a)
	second, secondErr := os.Stat(b)
	return cmp.Or(firstErr, secondErr) == nil && os.SameFile(first, second)
}
