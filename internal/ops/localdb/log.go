//go:build unix

package localdb

import (
	"bytes"
	"io"
	"os"
	"syscall"
	"time"
)

const (
	maxLogSize  = 1 << 20
	keptLogSize = 64 << 10
)

// openLog appends, so the server's writes follow the end when the log is cut.
func openLog(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND|syscall.O_NOFOLLOW, 0o600)
}

// logTail returns the whole lines among the log's last size bytes.
func logTail(path string, size int64) []byte {
	log, err := openLog(path)
	if err != nil {
		return nil
	}
	defer log.Close()
	_, err = log.Seek(-size, io.SeekEnd)
	startsMidLine := err == nil
	tail, _ := io.ReadAll(log)
	if startsMidLine {
		_, tail, _ = bytes.Cut(tail, []byte("\n"))
	}
	return tail
}

// keepLogShort trims the log now and once a minute, until stop is called.
func keepLogShort(path string) (stop func()) {
	trimLog(path)
	done := make(chan struct{})
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(time.Minute):
				trimLog(path)
			}
		}
	}()
	return func() { close(done) }
}

// trimLog ignores failures: a long log is no reason to stop serving.
func trimLog(path string) {
	if info, err := os.Stat(path); err != nil || info.Size() <= maxLogSize {
		return
	}
	log, err := openLog(path)
	if err != nil {
		return
	}
	defer log.Close()
	if tail := logTail(path, keptLogSize); log.Truncate(0) == nil {
		_, _ = log.Write(tail)
	}
}
