package file

import (
	"math/rand/v2"
	"testing"
)

func TestACredentialIsFoundAnywhereInALargeArchive(t *testing.T) {
	token := " ghp_" + "x7Kq2LmN9pRt4VwY8zBc3DfG6hJs1AeU5iOo "
	noise := make([]byte, 3*packageBytes)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	found := func(at int) string {
		archive := append([]byte{}, noise...)
		if at >= 0 {
			copy(archive[at:], token)
		}
		inspector := newInspector()
		inspector.searched = fullySearchedBytes
		inspector.add(archive)
		_, details := inspector.finish()
		return details.Credential
	}
	places := []int{0, len(noise) - len(token)}
	for before := range len(token) + shortestRun {
		places = append(places, packageBytes-before)
	}
	for _, at := range places {
		if found(at) == "" {
			t.Errorf("a token at %d was missed", at)
		}
	}
	if kind := found(-1); kind != "" {
		t.Errorf("noise was taken for a %s", kind)
	}
}
