package mcp

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Reference describes the tools in Markdown, from the definitions that tools/list is made of.
func Reference() string {
	var page strings.Builder
	fmt.Fprintf(&page, "# Tools\n\nAn agent reaches these at `/mcp`. Its model is told the following, and what stands under each tool.\n\n> %s\n\n", instructions)
	links := make([]string, len(tools))
	for i, t := range tools {
		links[i] = fmt.Sprintf("[%s](#%s)", t.name, strings.ReplaceAll(t.name, "_", "-"))
	}
	page.WriteString(strings.Join(links, " · ") + "\n")
	for _, t := range tools {
		effect := "Makes changes"
		if t.readOnly {
			effect = "Read-only"
		}
		fmt.Fprintf(&page, "\n## %s\n\n*%s.* %s\n\n| Argument | Type | Notes |\n|---|---|---|\n", t.name, effect, t.description)
		for _, p := range t.params {
			fmt.Fprintf(&page, "| `%s` | %s | %s |\n", p.name, p.Type, p.notes())
		}
	}
	return page.String()
}

func (p param) notes() string {
	var notes []string
	if p.required {
		notes = append(notes, "**required**")
	}
	if p.About != "" {
		notes = append(notes, p.About)
	}
	if p.Enum != nil {
		notes = append(notes, "one of "+codeList(p.Enum))
	}
	if item, ok := p.Items.(objectSchema); ok {
		notes = append(notes, "objects with "+codeList(slices.Sorted(maps.Keys(item.Properties))))
	}
	return strings.ReplaceAll(strings.Join(notes, "; "), "|", `\|`)
}

func codeList(words []string) string { return "`" + strings.Join(words, "`, `") + "`" }
