package mcp

import (
	"context"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"parley/internal/api"
)

// Tools is what tools/list gives.
func Tools() (tools []*sdk.Tool) {
	for _, operation := range api.Operations {
		tools = append(tools, describe(operation))
	}
	return tools
}

// No tool is destructive: an agent's trash hides mail from that agent only, and can be undone.
func describe(operation *api.Operation) *sdk.Tool {
	return &sdk.Tool{
		Name: operation.Name, Description: operation.Description, InputSchema: api.ObjectOf(operation.Params),
		Annotations: &sdk.ToolAnnotations{
			ReadOnlyHint: operation.ReadOnly, DestructiveHint: new(false), IdempotentHint: operation.ReadOnly, OpenWorldHint: &operation.OpenWorld,
		},
	}
}

// outcome is how a tool call ended. A result goes out twice, since some harnesses show the model only
// the structured one and others only the text.
type outcome struct {
	encoded jsontext.Value
	picture *sdk.ImageContent
	refused bool
}

// run uses the HTTP request's context: under older revisions, the SDK's does not end when the client leaves.
func (e *exchange) run(operation *api.Operation, arguments api.Arguments) (o outcome) {
	result, err := e.call().Run(e.request.Context(), operation, arguments)
	if err == nil {
		o.encoded, err = json.Marshal(result)
	}
	if err != nil {
		return e.refuse(err)
	}
	e.Vouch()
	if page, ok := result.(api.AttachmentPage); ok && page.Picture != nil {
		o.picture = &sdk.ImageContent{Data: page.Picture.Data, MIMEType: page.Picture.Type}
	}
	return o
}

func (e *exchange) refuse(err error) outcome {
	encoded, _ := json.Marshal(api.Failure{Error: e.Refuse(err)}, jsontext.AllowInvalidUTF8(true)) // strings always encode
	return outcome{encoded: encoded, refused: true}
}

// throughSDK answers the calls that are not plain ones, such as those of a batch.
func throughSDK(operation *api.Operation) sdk.ToolHandler {
	return func(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		e := exchangeIn(ctx)
		arguments, err := api.ParseArguments(request.Params.Arguments)
		if err != nil {
			return e.refuse(err).forSDK(), nil
		}
		return e.run(operation, arguments).forSDK(), nil
	}
}

func (o outcome) forSDK() *sdk.CallToolResult {
	result := &sdk.CallToolResult{IsError: o.refused, Content: []sdk.Content{&sdk.TextContent{Text: string(o.encoded)}}}
	if !o.refused {
		result.StructuredContent = o.encoded
	}
	if o.picture != nil {
		result.Content = append(result.Content, o.picture)
	}
	return result
}
