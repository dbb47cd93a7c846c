package web

import (
	"parley/internal/core/project"
	"parley/internal/transport/web/page"
)

var seatRoutes = []route{
	{pattern: "GET /projects/{owner}/{handle}/seats", handle: showProjectSeats},
	{pattern: "POST /projects/{owner}/{handle}/seats", handle: setSeat},
	{pattern: "POST /projects/{owner}/{handle}/seats/{agent}/remove", handle: removeSeat},
}

func showProjectSeats(v *visit) error {
	p, err := project.Get(v.ctx, v.me, v.projectName())
	if err != nil {
		return err
	}
	own, err := project.OwnSeats(v.ctx, v.me, p.Name)
	if err != nil {
		return err
	}
	others, err := project.OthersSeats(v.ctx, v.me, p)
	if err != nil {
		return err
	}
	return v.page(p.Name, "projects", page.ProjectSeats(p, own, others))
}

func setSeat(v *visit) error {
	return v.changed(project.SaveSeat(v.ctx, v.me, v.projectName(),
		project.Seat{Agent: v.field("agent"), Role: v.field("role"), FollowsAll: v.ticked("follows_all"), Review: v.ticked("review")},
		new(v.ticked("exists"))))
}

func removeSeat(v *visit) error {
	return v.changed(project.RemoveSeat(v.ctx, v.me, v.projectName(), v.me.Address+"/"+v.r.PathValue("agent")))
}
