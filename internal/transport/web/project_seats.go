package web

import (
	"parley/internal/core/project"
	"parley/internal/input/listing"
	"parley/internal/transport/web/page"
)

const (
	seatsPerPage   = 25
	agentsToChoose = 100
)

var seatRoutes = []route{
	{pattern: "GET /projects/{owner}/{handle}/seats", handle: showProjectSeats},
	{pattern: "POST /projects/{owner}/{handle}/seats", handle: setSeat},
	{pattern: "POST /projects/{owner}/{handle}/seats/{agent}/remove", handle: removeSeat},
}

func showProjectSeats(v *visit) error {
	own, err := v.window("q", "page", seatsPerPage)
	if err != nil {
		return err
	}
	others, err := v.window("others", "others-page", seatsPerPage)
	if err != nil {
		return err
	}
	p := page.SeatsView{Here: v.r.URL}
	if p.Project, err = project.Get(v.ctx, v.me, v.projectName()); err != nil {
		return err
	}
	if p.Own, err = project.OwnSeatsPage(v.ctx, v.me, p.Project.Name, true, own); err != nil {
		return err
	}
	if p.Unseated, err = project.OwnSeatsPage(v.ctx, v.me, p.Project.Name, false, listing.Window{Number: 1, Size: agentsToChoose}); err != nil {
		return err
	}
	if p.Others, err = project.OthersSeats(v.ctx, v.me, p.Project, others); err != nil {
		return err
	}
	return v.page(p.Project.Name, "projects", page.ProjectSeats(p))
}

func setSeat(v *visit) error {
	return v.changed(project.SaveSeat(v.ctx, v.me, v.projectName(),
		project.Seat{Agent: v.ownAgent(v.field("agent")), Role: v.field("role"), FollowsAll: v.ticked("follows_all"), Review: v.ticked("review")},
		new(v.ticked("exists"))))
}

func removeSeat(v *visit) error {
	return v.changed(project.RemoveSeat(v.ctx, v.me, v.projectName(), v.me.Address+"/"+v.r.PathValue("agent")))
}
