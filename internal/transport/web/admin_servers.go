package web

import (
	"parley/internal/owner/admin"
	"parley/internal/transport/web/page"
)

var serverRoutes = []route{
	{pattern: "GET /admin/servers", handle: showServers},
	{pattern: "POST /admin/servers", handle: addServer},
	{pattern: "POST /admin/servers/{host}/{action}", handle: changeServer},
}

func showServers(v *visit) error {
	list, err := admin.Peers(v.ctx, v.me)
	if err != nil {
		return err
	}
	return v.page("Other servers", "admin", page.Servers(v.URL.String(), list))
}

func addServer(v *visit) error {
	return v.changed(admin.SetPeer(v.ctx, v.me, v.field("action"), v.field("server")))
}

func changeServer(v *visit) error {
	return v.changed(admin.SetPeer(v.ctx, v.me, v.r.PathValue("action"), v.r.PathValue("host")))
}
