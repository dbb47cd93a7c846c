package web

import (
	"slices"
	"strconv"

	"parley/internal/ops/rotation"
	"parley/internal/owner/queue"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

var checklistRoutes = []route{
	{pattern: "POST /checklist/hide", handle: hideChecklist},
	{pattern: "POST /checklist/key/{version}", handle: noteKeySaved},
}

// checklist is empty once every step is done.
func checklist(v *visit) (steps []page.Step, err error) {
	progress, err := queue.ProgressOf(v.ctx, v.me)
	if err != nil {
		return nil, err
	}
	if !progress.Hidden {
		steps = page.FirstAgentSteps(v.me.Address, progress)
	}
	// Too much is at stake to let this step be put away.
	if progress.Admin && v.KeyFile != "" {
		version, saved, err := rotation.Newest(v.ctx, v.me)
		if err != nil {
			return nil, err
		}
		steps = append(steps, page.SaveKeyStep(v.KeyFile, version, saved))
	}
	if !slices.ContainsFunc(steps, page.Step.IsOpen) {
		return nil, nil
	}
	return steps, nil
}

func hideChecklist(v *visit) error { return v.changed(queue.HideChecklist(v.ctx, v.me)) }

func noteKeySaved(v *visit) error {
	version, err := strconv.ParseInt(v.r.PathValue("version"), 10, 32)
	if err != nil {
		return refusal.NoSuch("key")
	}
	return v.changed(rotation.NoteSaved(v.ctx, v.me, int32(version)))
}
