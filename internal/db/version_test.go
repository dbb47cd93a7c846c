package db

import (
	"encoding/hex"
	"testing"
)

// The rules as they were when RulesVersion was last raised.
const (
	recordedVersion = 2
	recordedDigest  = "3a2fac8e6c5ca5cc75953fb6d4dd70978a752b08704de50ec6918989a98f23ae"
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
