package live

// Aside runs work on a goroutine of its own, and waits for it. A query doubles its goroutine's
// stack, and a caller that goes on to sleep would keep that memory for the whole of its wait.
func Aside(work func()) {
	done := make(chan struct{})
	go func() {
		defer close(done)
		work()
	}()
	<-done
}
