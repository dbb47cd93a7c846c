package markdown

import (
	"bytes"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// tableBound leaves a table as text if it is too wide, would be mostly padding, or has a row
// longer than its header: goldmark drops such a row's last cells, which agents would still read.
// In a row that is too long, a pipe inside code is first taken as part of the code.
type tableBound struct{ parser.ParagraphTransformer }

func (b tableBound) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	var hidden []*byte
	defer func() {
		for _, pipe := range hidden {
			*pipe = '|'
		}
	}()
	fits := func(row []byte, columns int) bool {
		if countCells(row) > columns {
			hidden = append(hidden, hidePipesInCode(row)...)
		}
		return countCells(row) <= columns
	}

	lines := paragraph.Lines()
	columns, widest, size := 0, 0, 0
	var previous []byte
	for index := range lines.Len() {
		segment := lines.At(index)
		line := bytes.TrimSpace(reader.Source()[segment.Start:segment.Stop])
		size += len(line)
		switch {
		case columns > 0 && !fits(line, columns):
			return
		case index > 0 && mayEndHeader(line):
			columns = countCells(line)
			widest = max(widest, columns)
			fits(previous, columns) // goldmark itself refuses a header that does not
		}
		previous = line
	}
	if widest > 0 && widest <= maxColumns && widest*lines.Len() <= size {
		b.ParagraphTransformer.Transform(paragraph, reader, pc)
	}
}

// hidePipesInCode overwrites the pipes in a row's code spans, so that goldmark splits no cell there.
// It returns them, to be put back before the cells are read.
func hidePipesInCode(row []byte) (hidden []*byte) {
	var inSpan []*byte
	opening := 0
	for at := 0; at < len(row); at++ {
		switch {
		case row[at] == '\\' && opening == 0:
			at++
		case row[at] == '|' && opening > 0:
			inSpan = append(inSpan, &row[at])
		case row[at] == '`':
			run := len(row[at:]) - len(bytes.TrimLeft(row[at:], "`"))
			at += run - 1
			switch opening {
			case 0:
				opening = run
			case run:
				hidden, inSpan, opening = append(hidden, inSpan...), nil, 0
			}
		}
	}
	for _, pipe := range hidden {
		*pipe = '!'
	}
	return hidden
}

func mayEndHeader(line []byte) bool {
	return bytes.ContainsRune(line, '-') && len(bytes.Trim(line, "|:- \t\v\f")) == 0
}

func countCells(row []byte) int {
	pipe := []byte("|")
	row = bytes.TrimSuffix(bytes.TrimPrefix(row, pipe), pipe)
	return 1 + bytes.Count(row, pipe) - bytes.Count(row, []byte(`\|`))
}
