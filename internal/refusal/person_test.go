package refusal

import (
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

// A phrase that is reworded where it is raised would otherwise reach people as agents read it.
func TestEveryPhraseThatIsRewordedForPeopleIsStillRaised(t *testing.T) {
	t.Parallel()
	var source strings.Builder
	tree := os.DirFS("..")
	err := fs.WalkDir(tree, ".", func(name string, _ fs.DirEntry, err error) error {
		if kind := path.Ext(name); err != nil || kind != ".go" && kind != ".sql" || name == "refusal/person.go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		content, err := fs.ReadFile(tree, name)
		source.WriteString(strings.ReplaceAll(string(content), "''", "'"))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(forPeople, 2) {
		if !strings.Contains(source.String(), pair[0]) {
			t.Errorf("no refusal says %q any more", pair[0])
		}
	}
}
