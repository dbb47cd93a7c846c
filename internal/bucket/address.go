package bucket

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
	"github.com/minio/minio-go/v7/pkg/s3utils"

	"parley/internal/delivery/egress"
)

const (
	patience = 10 * time.Second
	attempts = 3
)

// Open reads an address such as s3://bucket/prefix?endpoint=https://s3.example.com&region=eu-west-1.
// It does not connect. Credentials come from the address or from AWS's usual variables, and nowhere else.
func Open(address string) (*Bucket, error) {
	parsed, err := url.Parse(strings.TrimSpace(address))
	if err != nil || parsed.Scheme != "s3" || s3utils.CheckValidBucketName(parsed.Host) != nil || parsed.Port() != "" {
		// The address may hold a secret, so it is not repeated.
		return nil, errors.New("--files must look like s3://BUCKET/PREFIX, with ?endpoint=https://HOST for a store other than Amazon's")
	}
	query := parsed.Query()
	for name := range query {
		if name != "endpoint" && name != "region" {
			return nil, fmt.Errorf("--files has the option %q, and takes only endpoint and region", name)
		}
	}
	endpoint, err := endpointOf(cmp.Or(query.Get("endpoint"), os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"), "https://s3.amazonaws.com"))
	if err != nil {
		return nil, err
	}
	keys, err := credentialsOf(parsed.User)
	if err != nil {
		return nil, err
	}
	client, err := minio.NewCore(endpoint.Host, &minio.Options{
		Creds: keys, Secure: endpoint.Scheme == "https", Region: cmp.Or(query.Get("region"), os.Getenv("AWS_REGION")), MaxRetries: attempts,
	})
	if err != nil {
		return nil, fmt.Errorf("the endpoint of --files: %w", err)
	}
	return &Bucket{Patience: patience, client: client, name: parsed.Host, prefix: strings.Trim(parsed.Path, "/")}, nil
}

func endpointOf(text string) (*url.URL, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	endpoint, err := url.Parse(text)
	switch {
	case err != nil, endpoint.Host == "", strings.Trim(endpoint.Path, "/") != "", endpoint.Scheme != "https" && endpoint.Scheme != "http":
		return nil, errors.New("the endpoint of --files must look like https://HOST or https://HOST:PORT")
	case endpoint.Scheme == "http" && !egress.IsLoopback(endpoint.Hostname()):
		return nil, errors.New("the endpoint of --files is on another machine, so it must be https")
	}
	return endpoint, nil
}

func credentialsOf(user *url.Userinfo) (*credentials.Credentials, error) {
	id, secret, token := os.Getenv("AWS_ACCESS_KEY_ID"), os.Getenv("AWS_SECRET_ACCESS_KEY"), os.Getenv("AWS_SESSION_TOKEN")
	if user != nil {
		id, token = user.Username(), ""
		secret, _ = user.Password()
	}
	if id == "" || secret == "" {
		return nil, errors.New("--files needs credentials: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY")
	}
	return credentials.NewStaticV4(id, secret, token), nil
}
