// Package s3test gives tests a real S3 store: SeaweedFS, on loopback.
//
// A package that uses it needs: func TestMain(m *testing.M) { pgtest.Main(m, s3test.Stop) }
package s3test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"
)

const (
	bucketName = "parley"
	accessKey  = "tester"
	patience   = 2 * time.Minute
)

var shared struct {
	start            sync.Once
	process          *exec.Cmd
	dir              string
	litter           []string
	endpoint, secret string
	client           *minio.Client
	err              error
}

// Folder is a prefix of one test's own.
type Folder struct {
	t      testing.TB
	prefix string
}

// New starts the store if this is its first use.
func New(t testing.TB) Folder {
	t.Helper()
	program, err := find()
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("SeaweedFS is not installed; .ci/run installs it")
	} else if err != nil {
		t.Fatal(err)
	}
	if shared.start.Do(func() { shared.err = start(program) }); shared.err != nil {
		t.Fatalf("start SeaweedFS: %v", shared.err)
	}
	return Folder{t, strings.ToLower(rand.Text())}
}

// Endpoint is the store's host and port.
func (f Folder) Endpoint() string { return shared.endpoint }

// URL is the value for --files.
func (f Folder) URL() string { return f.URLThrough(shared.endpoint) }

// URLThrough is URL for a proxy in front of the store.
func (f Folder) URLThrough(endpoint string) string {
	return fmt.Sprintf("s3://%s:%s@%s/%s?endpoint=http://%s", accessKey, shared.secret, bucketName, f.prefix, endpoint)
}

// Objects lists the names of all that is in the folder.
func (f Folder) Objects() (names []string) {
	f.t.Helper()
	for object := range shared.client.ListObjectsIter(f.t.Context(), bucketName, minio.ListObjectsOptions{Prefix: f.prefix + "/", Recursive: true}) {
		if object.Err != nil {
			f.t.Fatal(object.Err)
		}
		if !strings.HasSuffix(object.Key, "/") {
			names = append(names, object.Key)
		}
	}
	return names
}

// Stop ends the store, if it was started.
func Stop() {
	if shared.process != nil {
		_ = shared.process.Process.Kill() // it may have ended
		_ = shared.process.Wait()
	}
	for _, path := range append(shared.litter, shared.dir) {
		_ = os.RemoveAll(path) // it is among the temporary files
	}
}

func find() (string, error) {
	cache, _ := os.UserCacheDir()
	if installed, err := exec.LookPath(filepath.Join(cache, "parley", "seaweedfs", "bin", "weed")); err == nil {
		return installed, nil
	}
	return exec.LookPath("weed")
}

func start(program string) (err error) {
	if shared.dir, err = os.MkdirTemp("", "parley-s3-"); err != nil {
		return err
	}
	args := []string{
		"server", "-s3", "-dir", shared.dir, "-ip", "127.0.0.1", "-master.peers", "none", "-master.telemetry=false",
		"-master.volumeSizeLimitMB", "1024", "-volume.max", "16", "-volume.minFreeSpace", "0", "-s3.port.iceberg", "0",
		"-filer.localSocket", filepath.Join(shared.dir, "filer"), "-s3.localSocket", filepath.Join(shared.dir, "s3"),
	}
	ports, err := freePorts(8)
	if err != nil {
		return err
	}
	for i, part := range []string{"s3", "master", "volume", "filer"} {
		args = append(args, "-"+part+".port", ports[2*i], "-"+part+".port.grpc", ports[2*i+1])
		shared.litter = append(shared.litter, "/tmp/seaweedfs-"+part+"-grpc-"+ports[2*i+1]+".sock") // no flag moves it
	}
	shared.endpoint, shared.secret = "127.0.0.1:"+ports[0], rand.Text()
	log, err := os.Create(filepath.Join(shared.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	process := exec.Command(program, args...)
	process.Dir, process.Stdout, process.Stderr = shared.dir, log, log
	process.Env = []string{
		"HOME=" + shared.dir, "AWS_ACCESS_KEY_ID=" + accessKey, "AWS_SECRET_ACCESS_KEY=" + shared.secret, "AWS_EC2_METADATA_DISABLED=true",
		"WEED_MASTER_VOLUME_GROWTH_COPY_1=1", // a new master holds up writes for a long time before it makes a second volume
	}
	if err := process.Start(); err != nil {
		return err
	}
	shared.process = process
	if shared.client, err = minio.New(shared.endpoint, &minio.Options{Creds: credentials.NewStaticV4(accessKey, shared.secret, ""), MaxRetries: 1}); err != nil {
		return err
	}
	if err = untilWritable(); err != nil {
		printed, _ := os.ReadFile(log.Name())
		err = fmt.Errorf("%w\n%s", err, printed)
	}
	return err
}

// untilWritable waits for two writes, because a new master takes one and then refuses all while it warms up.
func untilWritable() error {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	for ticks, written := time.Tick(100*time.Millisecond), 0; written < 2; <-ticks {
		made := shared.client.MakeBucket(ctx, bucketName, minio.MakeBucketOptions{})
		_, err := shared.client.PutObject(ctx, bucketName, "ready", strings.NewReader("x"), 1, minio.PutObjectOptions{})
		if err == nil {
			written++
		} else if ctx.Err() != nil {
			return errors.Join(made, err)
		}
	}
	return nil
}

func freePorts(count int) (ports []string, err error) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close()
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
