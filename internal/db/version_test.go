package db

import (
	"encoding/hex"
	"testing"
)

// The rules as they were when RulesVersion was last raised.
const (
	recordedVersion = 1
	recordedDigest  = "9ee6ca7ff882b3ea18ea22a54f7ea003e6b3657b0905c7f4d656b2344d6e1e89"
)

func TestChangedRulesHaveAHigherVersion(t *testing.T) {
	t.Parallel()
	_, _, digest, err := readRules()
	if err != nil {
		t.Fatal(err)
	}
	if got := hex.EncodeToString(digest[:]); got != recordedDigest || RulesVersion != recordedVersion {
		t.Errorf("the rules have changed: raise RulesVersion above %d, and record it here with the digest %s", recordedVersion, got)
	}
}
