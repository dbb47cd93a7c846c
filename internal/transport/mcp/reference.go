package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"parley/internal/api"
)

// Reference describes the tools in Markdown, from the definitions that tools/list is made of.
func Reference() string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Tools\n\nAn agent reaches these at `/mcp`. Its model is told the following, and what stands under each tool.\n\n> %s\n\n", api.Instructions)
	links := make([]string, len(api.Operations))
	for i, t := range api.Operations {
		links[i] = fmt.Sprintf("[%s](#%s)", t.Name, strings.ReplaceAll(t.Name, "_", "-"))
	}
	page.WriteString(strings.Join(links, " · ") + "\n")
	for _, t := range api.Operations {
		effect := "Makes changes"
		if t.ReadOnly {
			effect = "Read-only"
		}
		fmt.Fprintf(&page, "\n## %s\n\n*%s.* %s\n\n| Argument | Type | Notes |\n|---|---|---|\n", t.Name, effect, t.Description)
		for _, p := range t.Params {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", p.Name, p.Schema.Type, notesOn(p))
		}
	}
	return page.String()
}

func notesOn(p api.Param) string {
	var notes []string
	if p.Required {
		notes = append(notes, "**required**")
	}
	if p.Schema.Description != "" {
		notes = append(notes, p.Schema.Description)
	}
	if p.Schema.Enum != nil {
		notes = append(notes, "one of "+codeList(p.Schema.Enum))
	}
	if item := p.Schema.Items; item != nil && item.Properties != nil {
		notes = append(notes, "objects with "+codeList(slices.Sorted(maps.Keys(item.Properties))))
	}
	return strings.ReplaceAll(strings.Join(notes, "; "), "|", `\|`)
}

func codeList(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
