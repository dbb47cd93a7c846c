package web

import (
	"crypto/tls"
	"net"
	"net/http"
)

// abort ends a response that has begun, so that the browser shows a failed download and not a short file.
func (v *visit) abort() {
	// In HTTP/1.0, which some proxies speak, closing the connection is how a whole response ends. A reset is not.
	if !v.r.ProtoAtLeast(1, 1) {
		conn, _, _ := http.NewResponseController(v.w).Hijack() // if that fails, there is none to reset
		if secure, ok := conn.(*tls.Conn); ok {
			conn = secure.NetConn()
		}
		if tcp, ok := conn.(*net.TCPConn); ok {
			_, _ = tcp.SetLinger(0), tcp.Close() // the client may have gone
		}
	}
	panic(http.ErrAbortHandler)
}
