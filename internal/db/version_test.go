package db

import (
	"encoding/hex"
	"testing"
)

// The rules as they were when RulesVersion was last raised.
const (
	recordedVersion = 1
	recordedDigest  = "33041a2e27142eb3de0e5aac22e44c4debbf608d14564c17f6c1074581935dcb"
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
