package web

import (
	"slices"
	"strconv"

	"parley/internal/queue"
	"parley/internal/refusal"
	"parley/internal/rotation"
	"parley/internal/web/page"
)

var checklistRoutes = []route{
	{pattern: "POST /checklist/hide", handle: hideChecklist},
	{pattern: "POST /checklist/key/{version}", handle: noteKeySaved},
}

// stepSources each add to the first-run checklist. One that is for the admin alone looks at Progress.Admin.
var stepSources = []func(*visit, queue.Progress) ([]page.Step, error){
	firstAgentSteps,
	saveKeySteps,
}

// checklist is empty once every step is done.
func checklist(v *visit) (steps []page.Step, err error) {
	progress, err := queue.ProgressOf(v.ctx, v.me)
	if err != nil {
		return nil, err
	}
	sources := stepSources
	if progress.Hidden {
		sources = []func(*visit, queue.Progress) ([]page.Step, error){saveKeySteps} // too much is at stake to put it away
	}
	for _, source := range sources {
		more, err := source(v, progress)
		if err != nil {
			return nil, err
		}
		steps = append(steps, more...)
	}
	if !slices.ContainsFunc(steps, page.Step.IsOpen) {
		return nil, nil
	}
	return steps, nil
}

func firstAgentSteps(v *visit, progress queue.Progress) ([]page.Step, error) {
	return page.FirstAgentSteps(v.me.Address, progress), nil
}

func hideChecklist(v *visit) error { return v.changed(queue.HideChecklist(v.ctx, v.me)) }

func saveKeySteps(v *visit, progress queue.Progress) ([]page.Step, error) {
	if !progress.Admin || v.KeyFile == "" {
		return nil, nil
	}
	version, saved, err := rotation.Newest(v.ctx, v.me)
	return []page.Step{page.SaveKeyStep(v.KeyFile, version, saved)}, err
}

func noteKeySaved(v *visit) error {
	version, err := strconv.ParseInt(v.r.PathValue("version"), 10, 32)
	if err != nil {
		return refusal.NoSuch("key")
	}
	return v.changed(rotation.NoteSaved(v.ctx, v.me, int32(version)))
}
