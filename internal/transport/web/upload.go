package web

import (
	"fmt"
	"net/http"

	"parley/internal/core/file"
	"parley/internal/refusal"
	"parley/internal/transport/transfer"
)

var uploadRoutes = []route{
	{pattern: "POST /uploads", handle: takeUpload, takesFile: true},
	{pattern: "POST /uploads/{id}/delete", handle: discardUpload},
}

// takeUpload stores a file that the composer will attach, and answers with its id.
func takeUpload(v *visit) error {
	uploaded, err := transfer.Receive(v.r, v.me)
	if err == nil {
		v.w.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(v.w, uploaded.ID)
	}
	return err
}

// discardUpload also succeeds for one that a message has taken, since the composer cannot always know.
func discardUpload(v *visit) error {
	id, err := v.idOf("upload")
	if err != nil {
		return err
	}
	if err := file.Discard(v.ctx, v.me, id); err != nil && !refusal.Is(err, refusal.NotFound) {
		return err
	}
	v.w.WriteHeader(http.StatusNoContent)
	return nil
}
