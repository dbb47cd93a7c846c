package mcp

import (
	"bytes"
	"context"
	"runtime"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// makeRoom grows the stack of the goroutine that the SDK starts for each call, while there is little
// to copy. Growing it twice from deep inside a tool takes a twentieth of a send. A call that may
// sleep is left with a small one.
func makeRoom(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
		if arguments := exchangeIn(ctx).standIns.arguments; arguments != nil && !bytes.Contains(arguments, []byte(waitParam.name)) {
			growStack()
		}
		return next(ctx, method, request)
	}
}

//go:noinline
func growStack() {
	var room [10 << 10]byte
	runtime.KeepAlive(&room)
}
