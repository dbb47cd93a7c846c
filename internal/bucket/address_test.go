package bucket_test

import (
	"strings"
	"testing"

	"parley/internal/bucket"
)

func TestAddresses(t *testing.T) {
	for _, name := range []string{"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"} {
		t.Setenv(name, "")
	}
	for address, want := range map[string]string{
		" s3://id:hush@mail/parley/?endpoint=http://127.0.0.1:8333 ":       "s3://mail/parley",
		"s3://id:hush@mail?endpoint=s3.example.com&region=eu":              "s3://mail",
		"s3://mail/parley?endpoint=https://s3.example.com":                 "AWS_ACCESS_KEY_ID",
		"s3://id:hush@mail?endpoint=http://s3.example.com":                 "must be https",
		"s3://id:hush@mail?endpoint=https://s3.example.com/mail":           "https://HOST:PORT",
		"s3://id:hush@mail?endpoint=https://s3.example.com&path_style=yes": "only endpoint and region",
		"s3://id:hush@127.0.0.1:8333/mail":                                 "s3://BUCKET/PREFIX",
		"s3://id:hush/@mail":                                               "s3://BUCKET/PREFIX",
		"/var/lib/files":                                                   "s3://BUCKET/PREFIX",
	} {
		opened, err := bucket.Open(address)
		var got string
		if err != nil {
			got = err.Error()
		} else {
			got = opened.String()
		}
		if !strings.Contains(got, want) || strings.Contains(got, "hush") {
			t.Errorf("%s gave %q, want %q and no secret", address, got, want)
		}
	}
}
