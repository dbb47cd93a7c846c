package e2e_test

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"parley/e2e/browser"
	"parley/internal/testkit/apptest"
)

// nodeClient is a running script from the clients folder. It ends with the test.
type nodeClient struct {
	t       *testing.T
	process *exec.Cmd
	input   io.Writer
	output  *bufio.Scanner
}

// startClient gives the script its token in PARLEY_TOKEN.
func startClient(t *testing.T, script, token string, args ...string) *nodeClient {
	t.Helper()
	script = filepath.Join(browser.RequireNode(t), "e2e", "clients", script)
	node := exec.CommandContext(t.Context(), "node", append([]string{script}, args...)...)
	node.Env, node.Stderr = append(os.Environ(), "PARLEY_TOKEN="+token), t.Output()
	input, err := node.StdinPipe()
	apptest.Must(t, err)
	output, err := node.StdoutPipe()
	apptest.Must(t, err)
	apptest.Must(t, node.Start())
	t.Cleanup(func() { _ = node.Wait() })
	return &nodeClient{t, node, input, bufio.NewScanner(output)}
}

// line waits for the next line that the script prints.
func (c *nodeClient) line() string {
	c.t.Helper()
	if !c.output.Scan() {
		c.t.Fatal("the client ended early")
	}
	return c.output.Text()
}
