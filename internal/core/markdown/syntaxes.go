package markdown

import "strings"

// syntax is as much of a language as colouring needs. A full set of lexers would add megabytes to the binary.
type syntax struct {
	spans       []span // of two that start alike, the longer comes first
	keywords    map[string]bool
	ignoresCase bool
	hasProse    bool // words may stand unquoted
}

// span is a comment or a string. With no close, it ends with its line.
type span struct {
	style              Style
	open, close        string
	escapes, multiline bool
}

var (
	slashComment = span{style: Comment, open: "//"}
	hashComment  = span{style: Comment, open: "#"}
	dashComment  = span{style: Comment, open: "--"}
	starComment  = span{style: Comment, open: "/*", close: "*/", multiline: true}
	tagComment   = span{style: Comment, open: "<!--", close: "-->", multiline: true}
	doubleQuoted = span{style: Quoted, open: `"`, close: `"`, escapes: true}
	singleQuoted = span{style: Quoted, open: "'", close: "'", escapes: true}
	rawQuoted    = span{style: Quoted, open: "'", close: "'"}
	backQuoted   = span{style: Quoted, open: "`", close: "`", multiline: true}
	tripleQuoted = span{style: Quoted, open: `"""`, close: `"""`, escapes: true, multiline: true}
)

var literals = setOf("true false null nil undefined True False None NULL nullptr")

var syntaxes = byName(map[string]*syntax{
	"go golang": {
		spans: []span{slashComment, starComment, doubleQuoted, singleQuoted, backQuoted},
		keywords: setOf(`break case chan const continue default defer else fallthrough for func go goto if import interface map
			package range return select struct switch type var`),
	},
	"js javascript jsx mjs ts typescript tsx": {
		spans: []span{slashComment, starComment, doubleQuoted, singleQuoted, backQuoted},
		keywords: setOf(`as async await break case catch class const continue default delete do else enum export extends finally for from
			function if implements import in instanceof interface let new of return static super switch this throw try type typeof var void while yield`),
	},
	"py python python3": {
		spans: []span{hashComment, tripleQuoted, doubleQuoted, singleQuoted},
		keywords: setOf(`and as assert async await break class continue def del elif else except finally for from global if import in is
			lambda nonlocal not or pass raise return try while with yield`),
	},
	"rs rust": { // where ' mostly starts a lifetime
		spans: []span{slashComment, starComment, doubleQuoted},
		keywords: setOf(`as async await break const continue crate dyn else enum extern fn for if impl in let loop match mod move mut pub
			ref return self static struct super trait type unsafe use where while`),
	},
	"c h cpp c++ cs csharp java kotlin kt swift scala dart php proto": {
		spans: []span{slashComment, starComment, tripleQuoted, doubleQuoted, singleQuoted},
		keywords: setOf(`abstract async await bool break case catch char class const continue default do double else enum extends final finally
			float for fun func function if implements import include int interface let long namespace new override package private protected
			public return sizeof static struct switch template this throw throws try typedef unsigned using val var virtual void while`),
	},
	"rb ruby": {
		spans:    []span{hashComment, doubleQuoted, singleQuoted},
		keywords: setOf(`and begin break case class def do else elsif end ensure for if in module next not or require rescue return self then unless until when while yield`),
	},
	"sh bash zsh shell console": {
		spans: []span{hashComment, doubleQuoted, rawQuoted}, hasProse: true,
		keywords: setOf(`case do done elif else esac export fi for function if in local return then until while`),
	},
	"sql psql postgres postgresql mysql sqlite": {
		spans: []span{dashComment, starComment, rawQuoted}, ignoresCase: true,
		keywords: setOf(`add all alter and as asc begin between by case check column commit constraint create default delete desc distinct drop else
			end exists foreign from grant group having if in index inner insert into is join key left like limit not offset on or order outer
			primary references returning right rollback select set table then truncate union unique update using values view when where with`),
	},
	"json jsonc jsonl":                           {spans: []span{slashComment, doubleQuoted}},
	"yaml yml toml ini dockerfile make makefile": {spans: []span{hashComment, doubleQuoted, rawQuoted}, hasProse: true},
	"css scss":     {spans: []span{starComment, doubleQuoted, singleQuoted}},
	"html xml svg": {spans: []span{tagComment, doubleQuoted}},
})

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func byName(families map[string]*syntax) map[string]*syntax {
	named := map[string]*syntax{}
	for names, family := range families {
		for name := range strings.FieldsSeq(names) {
			named[name] = family
		}
	}
	return named
}
