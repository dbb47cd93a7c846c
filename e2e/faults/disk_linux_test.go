package faults_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"parley/internal/testkit/apptest"
	"parley/internal/testkit/pgtest"
)

func TestAFullDiskGivesAClearErrorAndNoFalseAcknowledgement(t *testing.T) {
	t.Parallel()
	disk := pgtest.Dir(t)
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=96m"); err != nil {
		t.Skipf("this user cannot mount a small disk: %v", err)
	}
	t.Cleanup(func() { apptest.Must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
	database := lonePrimary(t, disk)
	w := newWorld(t, external(urlOf(database.dir)), 2)
	node := w.serve()
	w.untilSent(node, "0")

	filler, err := os.Create(filepath.Join(disk, "filler"))
	apptest.Must(t, err)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = filler.Write(block)
	}
	apptest.Must(t, filler.Close())
	acknowledged := 1
	for ; w.send(node, fmt.Sprint(acknowledged)).ok(); acknowledged++ {
		if acknowledged > 1000 {
			t.Fatal("the disk never fills")
		}
	}
	var refused answer
	apptest.Until(t, "a refusal names the disk", func() bool {
		if refused = w.send(node, fmt.Sprint(acknowledged)); refused.ok() {
			acknowledged++
		}
		return strings.Contains(refused.Get("error.message").Str, "disk is full")
	})
	if refused.status != http.StatusServiceUnavailable {
		t.Errorf("the refusal's status is %d", refused.status)
	}
	node.After("the database's disk is full")

	apptest.Must(t, os.Remove(filler.Name()))
	database.end(os.Kill)
	database.start()
	if !database.holds(fmt.Sprintf(`count(*) = %d FROM parley.messages`, acknowledged)) {
		t.Errorf("the messages that were stored are not the %d that were acknowledged", acknowledged)
	}
	w.untilSent(node, fmt.Sprint(acknowledged))
}
