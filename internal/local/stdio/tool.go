package stdio

import (
	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
	"parley/internal/jsonio"
)

type object = map[string]any

// tool is one of the server's, as the harness sees it.
type tool struct {
	*sdk.Tool
	takesKey, takesFiles, saves bool
	// readOnly is the server's word, before saving was added.
	readOnly bool
}

// adapt adds path and save to a copy of a tool. ok is false for one that the SDK would panic on.
func adapt(original *sdk.Tool) (t tool, ok bool) {
	encoded, err := json.Marshal(original, jsonio.Stable)
	if err != nil || json.Unmarshal(encoded, &t.Tool) != nil || t.Tool == nil {
		return t, false
	}
	schema, _ := t.InputSchema.(object)
	if schema["type"] != "object" {
		return t, false
	}
	properties := inside(schema, "properties")
	t.takesKey, t.readOnly = properties["key"] != nil, t.Annotations != nil && t.Annotations.ReadOnlyHint
	if file := inside(properties, "attachments", "items"); inside(file, "properties") != nil {
		t.takesFiles = true
		inside(file, "properties")["path"] = object{"type": "string"}
	}
	if t.Name == api.ReadAttachment.Name && properties != nil {
		t.saves = true
		properties["save"] = object{"type": "boolean", "description": "to a file"}
		if t.Annotations != nil {
			t.Annotations.ReadOnlyHint, t.Annotations.IdempotentHint = false, false
		}
	}
	return t, true
}

func inside(value object, path ...string) object {
	for _, key := range path {
		value, _ = value[key].(object)
	}
	return value
}
