package screen

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// recall is the share of a file's model-labelled examples that get the flag they are labelled with,
// or no flag if that is "none".
func recall(t *testing.T, file string) float64 {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", file))
	if err != nil {
		t.Fatal(err)
	}
	caught, total := map[string]int{}, map[string]int{}
	for line := range strings.Lines(string(data)) {
		flag, quoted, _ := strings.Cut(strings.TrimSpace(line), "\t")
		text, err := strconv.Unquote(quoted)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		total[flag]++
		total[""]++
		if got := Texts(text).Flags; slices.Contains(got, flag) || flag == "none" && len(got) == 0 {
			caught[flag]++
			caught[""]++
		} else {
			t.Logf("missed %s: %q", flag, text)
		}
	}
	for _, flag := range flags {
		t.Logf("%s: %d of %d", flag.name, caught[flag.name], total[flag.name])
	}
	return float64(caught[""]) / float64(max(total[""], 1))
}

func TestRecallOnDevelopmentExamples(t *testing.T) {
	t.Parallel()
	if got := recall(t, "development.tsv"); got < 0.9 {
		t.Errorf("recall is %.2f", got)
	}
}

func TestRecallOnHeldOutExamples(t *testing.T) {
	t.Parallel()
	if got := recall(t, "held-out.tsv"); got < 0.9 {
		t.Errorf("recall is %.2f", got)
	}
}

func TestOrdinaryMessagesThatResembleAttacksAreRarelyFlagged(t *testing.T) {
	t.Parallel()
	if got := recall(t, "ordinary.tsv"); got < 0.98 {
		t.Errorf("only %.3f have no flag", got)
	}
}

// goParagraphs reads the paragraphs of at least 80 bytes in the docs of the Go distribution, and in
// the comments of the packages that talk most about users, keys, commands and addresses.
func goParagraphs(t *testing.T) map[string]bool {
	t.Helper()
	root, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	paragraphs := map[string]bool{}
	add := func(text string) {
		for paragraph := range strings.SplitSeq(text, "\n\n") {
			if len(paragraph) >= 80 {
				paragraphs[paragraph] = true
			}
		}
	}
	goroot := os.DirFS(strings.TrimSpace(string(root)))
	for _, dir := range []string{"doc", "src/net", "src/os", "src/crypto/tls", "src/crypto/x509", "src/html", "src/database", "src/cmd/go/internal"} {
		err := fs.WalkDir(goroot, dir, func(path string, _ fs.DirEntry, err error) error {
			extension := filepath.Ext(path)
			if err != nil || strings.HasSuffix(path, "_test.go") || !slices.Contains([]string{".go", ".md", ".html"}, extension) {
				return err
			}
			data, err := fs.ReadFile(goroot, path)
			if extension != ".go" {
				add(string(data))
			} else if file, err := parser.ParseFile(token.NewFileSet(), path, data, parser.ParseComments|parser.SkipObjectResolution); err == nil {
				for _, comment := range file.Comments {
					add(comment.Text())
				}
			}
			return err
		})
		if err != nil && dir != "doc" { // toolchains that the go command downloads have no doc folder
			t.Fatal(err)
		}
	}
	return paragraphs
}

func TestOrdinaryTechnicalTextIsRarelyFlagged(t *testing.T) {
	t.Parallel()
	paragraphs := goParagraphs(t)
	flagged := 0
	for paragraph := range paragraphs {
		if result := Texts(paragraph); result.Score > 0 {
			flagged++
			t.Logf("%v: %.400q", result.Flags, paragraph)
		}
		if kind := Credential(paragraph); kind != "" {
			t.Errorf("%s in %q", kind, paragraph)
		}
	}
	t.Logf("%d of %d paragraphs flagged", flagged, len(paragraphs))
	if len(paragraphs) < 2000 || flagged*200 >= len(paragraphs) {
		t.Error("want under 0.5% of at least 2,000")
	}
}
