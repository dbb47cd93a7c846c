package cast

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"parley/internal/auth/caller"
	"parley/internal/input/address"
	"parley/internal/keyring"
)

// find looks an address up. kind is "person", "agent" or "person or agent".
func (s *seeder) find(kind, typed string) member {
	parsed, err := address.Parse(typed)
	found, ok := s.members[parsed.String()]
	is := "person"
	if parsed.Agent != "" {
		is = "agent"
	}
	if err == nil && !ok && parsed.Host != "" && s.err == nil {
		found, ok = member{address: parsed.String(), vault: &keyring.Vault{}}, true
		s.ok(s.tx.QueryRow(s.ctx, `SELECT id FROM stand_in($1)`, found.address).Scan(&found.id))
	}
	if s.ok(err) && (!ok || !strings.Contains(kind, is)) {
		s.err = fmt.Errorf("the cast has no %s %s", kind, parsed)
		if is == "agent" && !strings.HasPrefix(word(typed), "@") {
			s.err = fmt.Errorf("%w, and no project of that name", s.err)
		}
	}
	if s.err != nil {
		return member{vault: &keyring.Vault{}}
	}
	return found
}

// local is find for what cannot be on another server.
func (s *seeder) local(kind, typed string) member {
	if parsed, _ := address.Parse(typed); parsed.Host != "" {
		s.ok(fmt.Errorf("%s is on another server", parsed))
	}
	return s.find(kind, typed)
}

// pair looks up two addresses that must be in different accounts.
func (s *seeder) pair(kind, typed, otherKind, otherTyped string) (member, member) {
	one, other := s.local(kind, typed), s.find(otherKind, otherTyped)
	if s.err == nil && one.vault == other.vault {
		s.err = fmt.Errorf("%s and %s are in one account", one.address, other.address)
	}
	return one, other
}

func (s *seeder) oneOf(what, typed string, words ...string) string {
	if !slices.Contains(words, word(typed)) {
		s.ok(fmt.Errorf("the %s %q is not one of %s", what, typed, strings.Join(words, ", ")))
	}
	return word(typed)
}

func (s *seeder) contact(pair [2]string) {
	one, other := s.pair("person", pair[0], "person", pair[1])
	s.exec(`SELECT make_contacts($1, $2)`, one.id, other.id)
}

// projectOf looks up a project that a person, or an agent's owner, must be in. A name with no @ in
// front is a project's if the cast has such a project.
func (s *seeder) projectOf(kind, typed, typedProject string) (who member, id int64, isProject bool) {
	name, err := address.ParseProject(typedProject)
	project, ok := s.projects[name]
	if err != nil || !ok || strings.HasPrefix(word(typedProject), "@") {
		return who, 0, false
	}
	if who = s.find(kind, typed); s.err == nil && !project.joined[who.vault.ID] {
		s.err = fmt.Errorf("%s is not a member of %s", caller.OwnerOf(who.address), name)
	}
	return who, project.id, true
}

func (s *seeder) grant(g Grant) {
	if agent, project, ok := s.projectOf("agent", g.Agent, g.To); ok {
		s.exec(`SELECT put_grant(as_caller($1), 'project', $2, NULL, $3)`, agent.id, project, g.Review)
		return
	}
	if kind := word(g.To); kind == "company" || kind == "replies" {
		s.exec(`SELECT put_grant(as_caller($1), $2, NULL, NULL, $3)`, s.local("agent", g.Agent).id, kind, g.Review)
		return
	}
	agent, person := s.pair("agent", g.Agent, "person", g.To)
	s.exec(`SELECT put_grant(as_caller($1), 'person', $2, NULL, $3)`, agent.id, person.id, g.Review)
}

func (s *seeder) rule(r Rule) {
	mode := s.oneOf("mode", r.Mode, "always", "ask", "never")
	if by, project, ok := s.projectOf("person", r.By, r.From); ok {
		s.exec(`SELECT put_project_rule($1, $2, $3)`, by.id, project, mode)
		return
	}
	by, from := s.pair("person", r.By, "person or agent", r.From)
	s.exec(`INSERT INTO rules (account_id, source_id, mode) VALUES ($1, $2, $3) ON CONFLICT (account_id, source_id) DO UPDATE SET mode = $3`,
		by.id, from.id, mode)
}

func (s *seeder) block(b Block) {
	by, who := s.pair("person", b.By, "person", b.Who)
	s.exec(`INSERT INTO blocks (account_id, other_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, by.id, who.id)
}

func (s *seeder) project(p Project) {
	owner := s.local("person", p.Owner)
	handle, err := address.Handle(p.Handle)
	if !s.ok(err) {
		return
	}
	project, joined := caller.NewVault(), map[int64]bool{owner.id: true}
	name := owner.address[1:] + "/" + handle
	s.projects[name] = team{project.ID, joined}
	s.exec(`SELECT add_project($1, $2, $3, $4)`, project.ID, owner.id, name, owner.vault.WrapVault(project))
	for _, typed := range p.Members {
		if person := s.local("person", typed); s.err == nil && !joined[person.id] {
			joined[person.id] = true
			s.exec(`INSERT INTO project_members (project_id, account_id, wrapped_key, joined_at) VALUES ($1, $2, $3, now())`,
				project.ID, person.id, person.vault.WrapVault(project))
		}
	}
	seated := map[int64]bool{}
	for _, seat := range p.Seats {
		agent := s.local("agent", seat.Agent)
		if s.err == nil && !joined[agent.vault.ID] {
			s.err = fmt.Errorf("%s cannot have a seat, because its owner is not a member", agent.address)
		}
		if s.err == nil && seated[agent.id] {
			s.err = fmt.Errorf("%s has two seats", agent.address)
		}
		seated[agent.id] = true
		s.exec(`INSERT INTO seats (project_id, agent_id, account_id, role, follows_all, review) VALUES ($1, $2, $3, $4, $5, $6)`,
			project.ID, agent.id, agent.vault.ID, s.oneOf("role", cmp.Or(seat.Role, "speak"), "listen", "speak"), seat.FollowsAll, seat.Review)
	}
}
