package keyring

import "slices"

// Derived makes a vault that is stored nowhere, because the ring can make it again from its name. It
// changes when the ring is rotated, so it is only for what lasts no longer than a request or a brake.
func (r *Ring) Derived(id int64, name string) *Vault {
	r = r.Snapshot()
	return vaultFrom(id, slices.Concat(r.MAC(r.Current(), "derived data key", []byte(name)), r.MAC(r.Current(), "derived search key", []byte(name))))
}
