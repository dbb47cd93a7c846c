package keyring

import (
	"github.com/go-json-experiment/json"
)

// JSON decodes what a call of Open returned.
func JSON[T any](plain []byte, err error) (T, error) {
	var value T
	if err == nil {
		err = json.Unmarshal(plain, &value)
	}
	return value, err
}
