package message

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/go-json-experiment/json"

	"parley/internal/auth/caller"
	"parley/internal/core/search"
	"parley/internal/jsonio"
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
	*sendRequest
	key   *keyring.Key
	terms search.Terms
}

func seal(r *sendRequest, key *keyring.Key, subject, body string, files []File) (envelope, error) {
	r.SealedBody = key.Seal(r.ID, fieldBody, []byte(body))
	if subject != "" {
		r.SealedSubject = key.Seal(r.ID, fieldSubject, []byte(subject))
	}
	if len(files) > 0 {
		list, err := json.Marshal(files, jsonio.Stable)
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

// wrapFor gives the request the message's key and search signature under one more vault.
func (e envelope) wrapFor(vault *keyring.Vault) {
	e.Vaults = append(e.Vaults, vault.ID)
	e.WrappedKeys = append(e.WrappedKeys, vault.WrapKey(e.ID, e.key))
	e.Signatures = append(e.Signatures, e.terms.Signature(vault.SearchKey()))
}

func (e envelope) wrapForCached(me *caller.Caller, vaults []int64) {
	for _, id := range vaults {
		if vault, ok := me.CachedVault(id); ok {
			e.wrapFor(vault)
		}
	}
}

// rewrap is for the vaults that the database asked for. A project's comes with no key, because the caller holds that one.
func (e envelope) rewrap(ctx context.Context, me *caller.Caller, needs []caller.WrappedVault) (err error) {
	e.Vaults, e.WrappedKeys, e.Signatures = nil, nil, nil
	for _, need := range needs {
		var vault *keyring.Vault
		if need.Wrapped == nil {
			vault, err = me.VaultOf(ctx, need.ID)
		} else {
			vault, err = me.Unwrap(need)
		}
		if err != nil {
			return err
		}
		e.wrapFor(vault)
	}
	return nil
}

// Readers can change between two calls, but hardly again and again.
const keyAttempts = 5

var errReadersChanged = errors.New("the readers of a message kept changing")

// submit runs call, and again with the right keys if the database asks for others.
func (e envelope) submit(ctx context.Context, me *caller.Caller, call func(result []any) error) (*sendResult, error) {
	for range keyAttempts {
		result := new(sendResult)
		if err := call(result.columns()); err != nil || result.needs == nil {
			return result, err
		}
		if err := e.rewrap(ctx, me, result.needs); err != nil {
			return nil, err
		}
	}
	return nil, errReadersChanged
}

// fingerprint lets the repeat brake compare messages that it cannot read.
func fingerprint(me *caller.Caller, d *Draft) int64 {
	parts := append([][]byte{search.Gist(d.Body)}, d.attached.digests...)
	return int64(binary.BigEndian.Uint64(me.Vault.Fingerprint("repeat", parts...))) //nolint:gosec // the bits are kept
}
