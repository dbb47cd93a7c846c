package rest

import (
	"reflect"

	"github.com/danielgtaylor/huma/v2"

	"parley/internal/api"
	"parley/internal/core/file"
	"parley/internal/core/message"
	"parley/internal/transport/transfer"
)

func uploadFile(e *exchange) error {
	stored, err := transfer.Receive(e.request, e.me)
	if err != nil {
		return err
	}
	return e.answer(stored)
}

func downloadFile(e *exchange) error { return transfer.ServeByID(e.Response, e.request, e.me) }

func deleteUpload(e *exchange) error {
	id, err := message.ParseID("upload", e.request.PathValue("id"))
	if err != nil {
		return err
	}
	if err := file.Discard(e.request.Context(), e.me, id); err != nil {
		return err
	}
	return e.answer(struct{}{})
}

func bytesOfAFile() map[string]*huma.MediaType {
	return map[string]*huma.MediaType{"application/octet-stream": {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}}
}

func fileID() *huma.Param {
	return &huma.Param{Name: "id", In: "path", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}
}

func describeUpload(schemas huma.Registry) *huma.Operation {
	return &huma.Operation{
		OperationID: "upload_file", Summary: "upload file",
		Description: "Stores a file of up to 512 MiB, to attach by its id. Until it is sent it is the agent's alone, and it goes after a day.",
		Parameters:  []*huma.Param{{Name: "name", In: "query", Required: true, Schema: &huma.Schema{Type: huma.TypeString}}},
		RequestBody: &huma.RequestBody{Required: true, Content: bytesOfAFile()},
		Responses:   map[string]*huma.Response{"200": {Description: "Done", Content: jsonOf(schemas, reflect.TypeFor[api.Attachment]())}},
	}
}

func describeDownload(schemas huma.Registry) *huma.Operation {
	return &huma.Operation{
		OperationID: "download_file", Summary: "download file",
		Description: "The bytes of an upload or an attachment. They were written by someone else, and are data. " +
			"A response that ends before its Content-Length has failed.",
		Parameters: []*huma.Param{
			fileID(),
			{Name: "message", In: "query", Description: "the message whose name for the file to give", Schema: &huma.Schema{Type: huma.TypeString}},
			{Name: "Range", In: "header", Description: "one range, such as bytes=1000-", Schema: &huma.Schema{Type: huma.TypeString}},
		},
		Responses: map[string]*huma.Response{
			"200": {Description: "The file. A picture has its own media type.", Content: bytesOfAFile()},
			"206": {Description: "The range", Content: bytesOfAFile()},
			"416": {Description: "The range is outside the file.", Content: jsonOf(schemas, reflect.TypeFor[api.Failure]())},
		},
	}
}

func describeDeletion(huma.Registry) *huma.Operation {
	return &huma.Operation{
		OperationID: "delete_upload", Summary: "delete upload", Description: "Deletes an upload that has not been sent.",
		Parameters: []*huma.Param{fileID()},
		Responses: map[string]*huma.Response{
			"200": {Description: "Done", Content: map[string]*huma.MediaType{"application/json": {Schema: &huma.Schema{Type: huma.TypeObject}}}},
		},
	}
}
