package a2a

import (
	"fmt"
	"maps"
	"slices"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"
)

// sayUnkept names, in the task that a send returns, the fields of the request that Parley has no place for.
func sayUnkept(sent *sdk.Task, request *sdk.SendMessageRequest) {
	if sent == nil {
		return
	}
	var fields []any
	note := func(path string, metadata map[string]any, read ...string) {
		for _, key := range slices.Sorted(maps.Keys(metadata)) {
			if !slices.Contains(read, key) {
				fields = append(fields, path+"metadata."+key)
			}
		}
	}
	m := request.Message
	note("", request.Metadata)
	note("message.", m.Metadata, "subject", "request_access")
	for i, part := range m.Parts {
		note(fmt.Sprintf("message.parts.%d.", i), part.Metadata)
	}
	if len(m.Extensions) > 0 {
		fields = append(fields, "message.extensions")
	}
	if len(m.ReferenceTasks) > 0 {
		fields = append(fields, "message.referenceTaskIds")
	}
	if fields != nil {
		sent.SetMeta("not_kept", fields)
	}
}
