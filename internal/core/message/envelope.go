package message

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"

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

// envelope is a request whose text is sealed under one key, which has yet to be wrapped for its readers.
type envelope struct {
	request *sendRequest
	key     *keyring.Key
	terms   search.Terms
}

func seal(r *sendRequest, key *keyring.Key, subject, body string, files []File) (envelope, error) {
	r.SealedBody = key.Seal(r.ID, fieldBody, []byte(body))
	if subject != "" {
		r.SealedSubject = key.Seal(r.ID, fieldSubject, []byte(subject))
	}
	if len(files) > 0 {
		list, err := json.Marshal(files)
		if err != nil {
			return envelope{}, err
		}
		r.SealedFiles = key.Seal(r.ID, fieldFiles, list)
	}
	return envelope{r, key, search.Index(searchable(subject, body, files)...)}, nil
}

func searchable(subject, body string, files []File) []string {
	texts := []string{subject, body}
	for _, file := range files {
		texts = append(texts, file.Name)
	}
	return texts
}

var errReadersChanged = errors.New("the readers of a message kept changing")

// wrapFor gives the request the message's key and search signature under each of vaults.
func (e envelope) wrapFor(vaults []*keyring.Vault) {
	r := e.request
	r.Vaults, r.WrappedKeys, r.Signatures = nil, nil, nil
	for _, vault := range vaults {
		r.Vaults = append(r.Vaults, vault.ID)
		r.WrappedKeys = append(r.WrappedKeys, vault.WrapKey(r.ID, e.key))
		r.Signatures = append(r.Signatures, e.terms.Signature(vault.SearchKey()))
	}
}

// store runs call with the key wrapped for vaults, and again for the right ones if the database asks.
func (e envelope) store(ctx context.Context, me *caller.Caller, vaults []*keyring.Vault, call func(*sendResult) error) (*sendResult, error) {
	for range 5 { // readers can change between two calls, but hardly again and again
		e.wrapFor(vaults)
		result := new(sendResult)
		err := call(result)
		if err != nil || result.needs == nil {
			return result, err
		}
		if vaults, err = unwrapNeeded(ctx, me, result.needs); err != nil {
			return nil, err
		}
	}
	return nil, errReadersChanged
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
	parts := append([][]byte{search.Gist(d.Body)}, d.attached.digests...)
	return int64(binary.BigEndian.Uint64(me.Vault.Fingerprint("repeat", parts...))) //nolint:gosec // the bits are kept
}
