package live

import (
	"fmt"
	"runtime/debug"
)

// Aside runs work on a goroutine of its own, and waits for it. A query doubles its goroutine's
// stack, and a caller that goes on to sleep would keep that memory for the whole of its wait.
// A panic is passed to the caller, where net/http can contain it.
func Aside(work func()) {
	panicked := make(chan string)
	go func() {
		defer close(panicked)
		defer func() {
			if cause := recover(); cause != nil {
				panicked <- fmt.Sprintf("%v\n%s", cause, debug.Stack())
			}
		}()
		work()
	}()
	if report, ok := <-panicked; ok {
		panic(report)
	}
}
