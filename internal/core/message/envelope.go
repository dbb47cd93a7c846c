package message

import (
	"context"
	"encoding/binary"
	"encoding/json"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/core/search"
	"parley/internal/keyring"
)

// Field names are part of each ciphertext's associated data.
const (
	fieldSubject = "subject"
	fieldBody    = "body"
	fieldFiles   = "files"
	fieldReason  = "reason"
)

// envelope is a message's text, sealed under one key and ready to be locked for its readers.
type envelope struct {
	id                   uuid.UUID
	key                  *keyring.Key
	terms                search.Terms
	subject, body, files []byte
}

func seal(id uuid.UUID, key *keyring.Key, subject, body string, files []File) (envelope, error) {
	e := envelope{id: id, key: key, terms: search.Index(searchable(subject, body, files)...), body: key.Seal(id, fieldBody, []byte(body))}
	if subject != "" {
		e.subject = key.Seal(id, fieldSubject, []byte(subject))
	}
	if len(files) > 0 {
		list, err := json.Marshal(files)
		if err != nil {
			return e, err
		}
		e.files = key.Seal(id, fieldFiles, list)
	}
	return e, nil
}

func searchable(subject, body string, files []File) []string {
	texts := []string{subject, body}
	for _, file := range files {
		texts = append(texts, file.Name)
	}
	return texts
}

// keySet is the message's key and blind search signature under each of some vaults.
type keySet struct {
	vaults              []int64
	wrapped, signatures [][]byte
}

func (e envelope) lockFor(vaults []*keyring.Vault) keySet {
	var keys keySet
	for _, vault := range vaults {
		keys.vaults = append(keys.vaults, vault.ID)
		keys.wrapped = append(keys.wrapped, vault.WrapKey(e.id, e.key))
		keys.signatures = append(keys.signatures, e.terms.Signature(vault.SearchKey()))
	}
	return keys
}

// unwrapNeeded opens the vaults that the database asked for. A project's comes with no key,
// because the caller holds that one.
func unwrapNeeded(ctx context.Context, me *caller.Caller, needs []caller.WrappedVault) (vaults []*keyring.Vault, err error) {
	vaults = make([]*keyring.Vault, len(needs))
	for i, need := range needs {
		if need.Wrapped == nil {
			vaults[i], err = me.VaultOf(ctx, need.ID)
		} else {
			vaults[i], err = me.Unwrap(need)
		}
		if err != nil {
			return nil, err
		}
	}
	return vaults, nil
}

// fingerprint lets the repeat brake compare messages that it cannot read.
func fingerprint(me *caller.Caller, d *Draft) int64 {
	parts := [][]byte{search.Gist(d.Body)}
	if len(parts[0]) == 0 {
		for _, upload := range d.Uploads {
			parts = append(parts, upload.Data)
		}
	}
	return int64(binary.BigEndian.Uint64(me.Vault.Fingerprint("repeat", parts...))) //nolint:gosec // the bits are kept
}
