package db_test

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"parley/internal/testkit/apptest"
)

const callsPerFunction = 40

// slot is a function's argument or a composite type's field.
type slot struct{ Name, Type string }

type function struct {
	Name   string
	Slots  []slot
	Source string // with that of the private functions that it calls
}

// drawer makes up calls from the catalogue. Each argument is a value of its type from the
// database, most often from a column that is named like it.
type drawer struct {
	random     *rand.Rand
	functions  []function
	composites map[string][]slot
	values     map[slot][]string // under the name "", all of a type
}

var quotedWord = regexp.MustCompile(`'([a-z-]{2,16})'`)

func collect[T any](w *world, sql string, args ...any) []T {
	rows, _ := w.admin.Query(w.t.Context(), sql, args...)
	result, err := pgx.CollectRows(rows, pgx.RowToStructByPos[T])
	apptest.Must(w.t, err)
	return result
}

func (w *world) newDrawer(withOutsider bool) *drawer {
	d := &drawer{random: rand.New(rand.NewPCG(1, 2)), composites: map[string][]slot{}, values: map[slot][]string{}}
	d.functions = collect[function](w, `
		SELECT proname::text,
		       (SELECT coalesce(json_agg(json_build_object('name', proargnames[n], 'type', format_type(t, NULL)) ORDER BY n), '[]')
		        FROM unnest(coalesce(proallargtypes, proargtypes::oid[])) WITH ORDINALITY a(t, n)
		        WHERE coalesce(proargmodes[n], 'i') IN ('i', 'b')),
		       prosrc || (SELECT coalesce(string_agg(q.prosrc, '' ORDER BY q.proname), '') FROM pg_proc q
		                  WHERE q.pronamespace = 'parley_private'::regnamespace AND strpos(p.prosrc, q.proname || '(') > 0)
		FROM `+ourFunctions+` AND has_function_privilege('parley_serve', p.oid, 'EXECUTE') ORDER BY 1`)
	for _, field := range collect[struct{ Of, Name, Type string }](w, `
		SELECT format_type(reltype, NULL), attname::text, format_type(atttypid, NULL) FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
		WHERE relnamespace::regnamespace::text LIKE 'parley%' AND relkind = 'c' ORDER BY attnum`) {
		d.composites[field.Of] = append(d.composites[field.Of], slot{field.Name, field.Type})
	}
	for _, cell := range collect[struct{ Table, Row, Name, Type, Value string }](w, `
		SELECT tab, content, key, format_type(atttypid, NULL), value FROM probe.baseline b, jsonb_each_text(content::jsonb), pg_attribute
		WHERE attrelid = ('parley.' || tab)::regclass AND attname = key AND value IS NOT NULL AND tab <> 'migrations'
		  AND (atttypid::regtype::text IN ('uuid', 'bytea') OR key ~ '(^|_)id$' OR key IN ('address', 'handle', 'name', 'target'))
		ORDER BY b.ctid, key`) {
		if withOutsider || !w.isOutsiders(cell.Row) {
			d.add(cell.Type, cell.Value, "", strings.TrimSuffix(cell.Name, "_id"), namesFor(cell.Table, cell.Name, cell.Value))
		}
	}
	d.add("uuid", "00000000-0000-7000-8000-000000000001", "", "id", "new_thread")
	return d
}

// namesFor is what an argument that takes this value is likely to be called.
func namesFor(table, column, value string) string {
	switch {
	case column == "address" && strings.Contains(value, "/"):
		return "agent"
	case column == "address":
		return "person"
	case table == "credentials" && column == "id":
		return "connection"
	case column == "id" || column == "name":
		return strings.TrimSuffix(table, "s")
	}
	return column
}

func (d *drawer) add(typ, value string, names ...string) {
	for _, name := range names {
		if key := (slot{name, typ}); !slices.Contains(d.values[key], value) {
			d.values[key] = append(d.values[key], value)
		}
	}
}

func (d *drawer) calls(f function) (calls []string) {
	words := []string{"word"}
	for _, match := range quotedWord.FindAllStringSubmatch(f.Source, -1) {
		words = append(words, match[1])
	}
	for range callsPerFunction {
		if call := fmt.Sprintf("parley_api.%s(%s)", f.Name, d.list(f.Slots, words, 8)); !slices.Contains(calls, call) {
			calls = append(calls, call)
		}
	}
	return calls
}

// list leaves one in nullEvery of its values null.
func (d *drawer) list(slots []slot, words []string, nullEvery int) string {
	values := make([]string, len(slots))
	for i, s := range slots {
		if values[i] = "NULL::" + s.Type; d.random.IntN(nullEvery) > 0 {
			values[i] = d.value(s, words) + "::" + s.Type
		}
	}
	return strings.Join(values, ", ")
}

func (d *drawer) value(s slot, words []string) string {
	name := strings.TrimPrefix(s.Name, "p_")
	if s == (slot{"proof", "text"}) { // a request to send carries its own credential
		return "current_setting('parley.proof', true)"
	} else if element, isArray := strings.CutSuffix(s.Type, "[]"); isArray {
		return "ARRAY[" + d.value(slot{strings.TrimSuffix(name, "s"), element}, words) + "]"
	} else if fields := d.composites[s.Type]; fields != nil {
		return "ROW(" + d.list(fields, words, 2) + ")"
	}
	choices := d.values[slot{name, s.Type}]
	if choices == nil || d.random.IntN(8) == 0 {
		choices = d.values[slot{"", s.Type}]
		if s.Type == "text" && d.random.IntN(3) > 0 {
			choices = words
		}
	}
	choices = append(choices[:len(choices):len(choices)], map[string][]string{
		"boolean": {"true", "false"}, "integer": {"1", "2", "100"}, "interval": {"1 hour"}, "json": {"{}"}, "jsonb": {"{}"},
		"timestamp with time zone": {"infinity", "-infinity"},
	}[s.Type]...)
	if len(choices) == 0 {
		return "NULL"
	}
	return "'" + strings.ReplaceAll(choices[d.random.IntN(len(choices))], "'", "''") + "'"
}
