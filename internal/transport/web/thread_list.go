package web

import (
	"cmp"
	"slices"

	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/input/address"
	"parley/internal/refusal"
	"parley/internal/transport/web/page"
)

const rowsPerPage = 30

var threadListRoutes = []route{
	{pattern: "GET /threads", handle: listThreads},
	{pattern: "POST /trash/empty", handle: emptyTrash},
}

func listThreads(v *visit) (err error) {
	list := page.ThreadList{Me: v.me.Address, Folder: cmp.Or(v.field("folder"), "inbox"), After: v.field("after")}
	if !slices.Contains(page.Folders, list.Folder) {
		return refusal.NoSuch("folder")
	}
	if typed := v.field("agent"); typed != "" {
		own, err := address.Parse(typed)
		if err != nil {
			return err
		}
		list.Agent = own.String()
	}
	if list.Agents, err = agent.Addresses(v.ctx, v.me); err != nil {
		return err
	}
	list.ThreadList, err = message.ListThreads(v.ctx, v.me, message.ListQuery{Party: list.Agent, Shelf: list.Folder, After: list.After, Limit: rowsPerPage})
	if err != nil {
		return err
	}
	return v.page("Conversations", "threads", page.Threads(list))
}

func emptyTrash(v *visit) error { return v.changed(message.EmptyTrash(v.ctx, v.me)) }
