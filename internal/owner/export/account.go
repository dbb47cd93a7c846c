package export

import (
	"archive/zip"
	"context"
	"math"

	"github.com/go-json-experiment/json/jsontext"

	"parley/internal/auth/caller"
	"parley/internal/core/agent"
	"parley/internal/db"
	"parley/internal/delivery/outside"
	"parley/internal/jsonio"
	"parley/internal/owner/activity"
	"parley/internal/refusal"
)

type object = map[string]any

const selectAccount = `
	SELECT sealed_email, json_build_object(
		'created_at', created_at,
		'contacts', ARRAY(SELECT address_of(other_id) FROM contacts WHERE account_id = $1 ORDER BY 1),
		'blocks', ARRAY(SELECT address_of(other_id) FROM blocks WHERE account_id = $1 ORDER BY 1),
		'rules', ARRAY(SELECT json_build_object('from', address_of(source_id), 'mode', mode) FROM rules WHERE account_id = $1
			UNION ALL SELECT json_build_object('from', (SELECT name FROM projects WHERE id = project_id), 'mode', mode) FROM project_rules WHERE account_id = $1),
		'muted_threads', ARRAY(SELECT thread_id FROM thread_views WHERE account_id = $1 AND muted),
		'notice_services', ARRAY(SELECT kind FROM notice_services WHERE account_id = $1 ORDER BY 1),
		'projects', ARRAY(SELECT json_build_object('name', (SELECT name FROM projects WHERE id = project),
			'former_names', ARRAY(SELECT name FROM former_names WHERE project_id = project ORDER BY name),
			'closed_at', (SELECT closed_at FROM projects WHERE id = project),
			'members', ARRAY(SELECT address_of(account_id) FROM project_members WHERE project_id = project AND joined_at IS NOT NULL),
			'pins', ARRAY(SELECT message_id FROM pins WHERE project_id = project ORDER BY 1),
			'seats', ARRAY(SELECT json_build_object('agent', address_of(agent_id), 'role', role) FROM seats WHERE project_id = project))
			FROM unnest(my_projects()) project))
	FROM accounts WHERE id = $1`

func (e export) account(ctx context.Context) error {
	row, err := db.One[struct {
		Email []byte
		Facts object
	}](ctx, e.me.DB, "account", selectAccount, e.me.Account)
	if err != nil {
		return err
	}
	row.Facts["format"], row.Facts["address"] = exportFormat, e.me.Address
	if row.Facts["email"], err = e.me.OpenText(e.me.Account, caller.EmailField, row.Email); err != nil {
		return err
	}
	file, err := e.create("account.json", zip.Deflate)
	if err != nil {
		return err
	}
	if err := jsonio.WriteLine(file, row.Facts, jsontext.WithIndent("  ")); err != nil {
		return err
	}
	return e.list("agents.json", func(add func(any) error) error {
		addresses, err := agent.Addresses(ctx, e.me)
		for _, address := range addresses {
			facts, err := e.agent(ctx, address)
			if err != nil {
				return err
			}
			if err := add(facts); err != nil {
				return err
			}
		}
		return err
	})
}

func (e export) agent(ctx context.Context, address string) (object, error) {
	facts, err := db.Value[object](ctx, e.me.DB, `
		SELECT json_build_object('address', address, 'policy', policy, 'created_at', created_at, 'grants', ARRAY(
			SELECT json_strip_nulls(json_build_object('kind', kind, 'person', address_of(person_id), 'thread', thread_id, 'review', review,
				'project', (SELECT name FROM projects WHERE id = project_id)))
			FROM grants WHERE agent_id = p.id))
		FROM parties p WHERE account_id = $1 AND address = $2`, e.me.Account, address)
	if err != nil {
		return nil, err
	}
	card, err := agent.CardOf(ctx, e.gate, e.me, address)
	if err != nil {
		return nil, err
	}
	connections, err := agent.Connections(ctx, e.me, address)
	if err != nil {
		return nil, err
	}
	if service, err := outside.HealthOf(ctx, e.me, address); err == nil {
		facts["a2a_url"] = service.URL
	} else if !refusal.Is(err, refusal.NotFound) {
		return nil, err
	}
	sessions, err := agent.ListSessions(ctx, e.me, address, math.MaxInt32)
	facts["description"] = card.Description
	facts["skills"] = objects(card.Skills, func(s agent.Skill) object { return object{"name": s.Name, "description": s.Description} })
	facts["connections"] = objects(connections, func(c agent.Connection) object {
		return object{"prefix": c.Prefix, "name": c.Name, "harness": c.Harness, "created_at": c.CreatedAt, "last_used_at": c.LastUsed}
	})
	facts["sessions"] = objects(sessions, func(s agent.Session) object {
		return object{"number": s.Number, "name": s.Name, "status": s.Status, "last_seen_at": s.LastSeen}
	})
	return facts, err
}

func objects[T any](items []T, describe func(T) object) []object {
	described := make([]object, len(items))
	for i, item := range items {
		described[i] = describe(item)
	}
	return described
}

func (e export) activity(ctx context.Context) error {
	return e.list("activity.json", func(add func(any) error) error {
		for before := int64(0); ; {
			entries, more, err := activity.List(ctx, e.me, before, messagesPerPage)
			for _, entry := range entries {
				before = entry.ID
				if err := add(object{"at": entry.At, "kind": entry.Kind, "text": entry.Sentence(e.me.Address)}); err != nil {
					return err
				}
			}
			if err != nil || !more {
				return err
			}
		}
	})
}
