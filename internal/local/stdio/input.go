package stdio

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"parley/internal/core/message"
	"parley/internal/jsonio"
)

// input answers each line that is not a JSON-RPC message, and passes the others on. The SDK would
// stop at the first, and a harness does not start a server twice.
type input struct {
	io.Closer
	lines   *bufio.Reader
	answers io.Writer
	unread  []byte
}

func (in *input) Read(into []byte) (int, error) {
	for len(in.unread) == 0 {
		line, err := in.readLine()
		if err != nil {
			return 0, err
		} else if len(line) == 0 {
			continue
		}
		if fault := faultIn(line); fault == nil {
			in.unread = append(line, '\n')
		} else if err := in.answer(line, fault); err != nil {
			return 0, err
		}
	}
	n := copy(into, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}

// readLine keeps only a little more than the limit of a line that is too long.
func (in *input) readLine() (line []byte, err error) {
	for {
		part, err := in.lines.ReadSlice('\n')
		if len(line) <= message.MaxRequestBytes {
			line = append(line, part...)
		}
		switch {
		case errors.Is(err, bufio.ErrBufferFull):
		case len(line) == 0:
			return nil, err
		case len(line) > message.MaxRequestBytes:
			return line, nil
		default:
			return bytes.TrimSpace(line), nil
		}
	}
}

// faultIn leaves it to the server to say what is wrong inside a model's arguments.
func faultIn(line jsontext.Value) *jsonrpc.Error {
	if len(line) > message.MaxRequestBytes {
		return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: fmt.Sprintf("The request is over the limit of %d bytes. Attach a file by its path.", message.MaxRequestBytes)}
	} else if !line.IsValid(jsonio.Lenient) {
		return &jsonrpc.Error{Code: jsonrpc.CodeParseError, Message: "The request is not valid JSON."}
	}
	var batch []jsontext.Value
	if line.Kind() != '[' || json.Unmarshal(line, &batch, jsonio.Lenient) != nil || len(batch) == 0 {
		batch = []jsontext.Value{line}
	}
	for _, one := range batch {
		if _, err := jsonrpc.DecodeMessage(one); err != nil {
			return &jsonrpc.Error{Code: jsonrpc.CodeInvalidRequest, Message: "The request is not a JSON-RPC 2.0 message."}
		}
	}
	return nil
}

func (in *input) answer(line []byte, fault *jsonrpc.Error) error {
	var request struct {
		ID jsontext.Value `json:"id"`
	}
	_ = json.Unmarshal(line, &request, jsonio.Lenient) // a request that was cut may still have begun with its id
	if kind := request.ID.Kind(); kind != '"' && kind != '0' {
		request.ID = nil
	}
	answer, err := json.Marshal(map[string]any{"jsonrpc": "2.0", "id": request.ID, "error": fault}, jsonio.Lenient)
	if err == nil {
		_, err = in.answers.Write(append(answer, '\n'))
	}
	return err
}
