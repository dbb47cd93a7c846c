package web

import (
	"parley/internal/core/project"
	"parley/internal/core/task"
	"parley/internal/transport/web/page"
)

const rosterRows = 50

func showTasks(v *visit) error {
	list, err := v.taskList("")
	if err != nil {
		return err
	}
	return v.page("Tasks", "tasks", page.Tasks(list))
}

func showProjectTasks(v *visit) error {
	p, err := project.Get(v.ctx, v.me, v.projectName())
	if err != nil {
		return err
	}
	list, err := v.taskList(p.Name)
	if err != nil {
		return err
	}
	roster, err := project.RosterOf(v.ctx, v.me, p.Name, rosterRows)
	if err != nil {
		return err
	}
	return v.page(p.Name, "projects", page.ProjectTasks(p, list, roster))
}

// taskList has the first page of each state, or any page of the one that the address names.
func (v *visit) taskList(projectName string) (page.TaskList, error) {
	list := page.TaskList{Path: v.r.URL.EscapedPath(), Project: projectName, Only: v.field("state")}
	states, after := []string{task.InputRequired, task.Working, task.Submitted, task.Ended}, ""
	if list.Only != "" {
		states, after = []string{list.Only}, v.field("after")
	}
	for _, state := range states {
		tasks, more, err := task.Select(v.ctx, v.me, task.Filter{Project: projectName, State: state, After: after, Limit: rowsPerPage})
		if err != nil {
			return list, err
		}
		entries, err := task.Describe(v.ctx, v.me, tasks)
		if err != nil {
			return list, err
		} else if len(entries) > 0 {
			list.Groups = append(list.Groups, page.TaskGroup{State: state, Entries: entries, More: more})
		}
	}
	return list, nil
}
