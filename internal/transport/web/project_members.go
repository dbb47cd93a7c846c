package web

import (
	"slices"
	"strings"

	"parley/internal/core/contact"
	"parley/internal/core/project"
	"parley/internal/owner/queue"
	"parley/internal/transport/web/page"
)

const suggestedPeople = 200

var memberRoutes = []route{
	{pattern: "GET /projects/{owner}/{handle}/members", handle: showProjectMembers},
	{pattern: "POST /projects/{owner}/{handle}/members", handle: inviteToProject},
	{pattern: "GET /projects/{owner}/{handle}/members/{person}/remove", handle: showRemoval},
	{pattern: "POST /projects/{owner}/{handle}/members/{person}/remove", handle: removeFromProject},
	{pattern: "POST /projects/{owner}/{handle}/accept", handle: answerInvitation(true)},
	{pattern: "POST /projects/{owner}/{handle}/decline", handle: answerInvitation(false)},
	{pattern: "POST /projects/{owner}/{handle}/leave", handle: leaveProject},
}

func showProjectMembers(v *visit) (err error) {
	var p page.MembersView
	if p.Project, err = project.Get(v.ctx, v.me, v.projectName()); err != nil {
		return err
	}
	if p.Members, err = project.Members(v.ctx, v.me, p.Project); err != nil {
		return err
	}
	if p.Access, err = project.AccessTo(v.ctx, v.me, p.Project.Name); err != nil {
		return err
	}
	if p.Project.IsShareable() {
		if p.Suggestions, err = peopleToInvite(v, p.Members); err != nil {
			return err
		}
		glance, err := queue.GlanceOf(v.ctx, v.me)
		if err != nil {
			return err
		}
		p.IsAdmin = glance.Admin
	}
	return v.page(p.Project.Name, "projects", page.ProjectMembers(p))
}

func peopleToInvite(v *visit, members []project.Member) (people []string, err error) {
	known, err := contact.Directory(v.ctx, v.me, "", suggestedPeople)
	for _, entry := range known {
		isMember := slices.ContainsFunc(members, func(m project.Member) bool { return m.Address == entry.Address })
		if !isMember && !strings.Contains(entry.Address, "/") && entry.Access != "blocked" {
			people = append(people, entry.Address)
		}
	}
	return people, err
}

func inviteToProject(v *visit) error {
	return v.changed(project.Invite(v.ctx, v.me, v.projectName(), v.field("person")))
}

func showRemoval(v *visit) error {
	p, err := project.Get(v.ctx, v.me, v.projectName())
	if err != nil {
		return err
	}
	members, err := project.Members(v.ctx, v.me, p)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(members, func(m project.Member) bool { return m.Address == "@"+v.r.PathValue("person") && m.HasDirectAccess })
	if at < 0 || !p.IsMine {
		return v.goTo("/projects/" + p.Name + "/members")
	}
	return v.page(p.Name, "projects", page.MemberRemoval(p, members[at]))
}

func removeFromProject(v *visit) error {
	remove := project.Remove
	if v.ticked("end_direct") {
		remove = project.RemoveAndEndAccess
	}
	if err := remove(v.ctx, v.me, v.projectName(), "@"+v.r.PathValue("person")); err != nil || !v.ticked("confirmed") {
		return v.changed(err)
	}
	return v.goTo("/projects/" + v.projectName() + "/members")
}

func answerInvitation(accept bool) func(*visit) error {
	return func(v *visit) error {
		if err := project.Answer(v.ctx, v.me, v.projectName(), accept); err != nil || !accept {
			return v.changed(err)
		}
		return v.goTo("/projects/" + v.projectName())
	}
}

func leaveProject(v *visit) error {
	if err := project.Leave(v.ctx, v.me, v.projectName()); err != nil {
		return err
	}
	return v.goTo("/projects")
}

func invitationCards(v *visit) (cards []page.Card, err error) {
	invitations, err := project.Invitations(v.ctx, v.me)
	for _, invitation := range invitations {
		cards = append(cards, page.Card{At: invitation.At, View: page.InvitationCard(invitation)})
	}
	return cards, err
}
