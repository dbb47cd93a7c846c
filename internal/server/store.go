package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/bucket"
	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/ops/backup"
	"parley/internal/ops/filestore"
	"parley/internal/ops/localdb"
	"parley/internal/ops/operator"
)

var errNoKeys = errors.New("--database-url needs --keys; make a key once with: parley keys new --keys FILE")

// Location says where the data and its key are. Every operator command takes these flags.
type Location struct {
	Data        string `help:"Folder for the private database and the key." default:"${data}" placeholder:"DIR" type:"path"`
	DatabaseURL string `help:"Use this PostgreSQL and not a private one. It needs --keys." placeholder:"URL"`
	Keys        string `help:"The key-encryption key, or its file. By default the file named keys in --data." placeholder:"FILE"`
	Ledger      string `help:"Folder for the ledger, the file of account keys and sign-ins that a restore needs. By default --data." placeholder:"DIR" type:"path"`
	Files       string `help:"Keep files in an S3-compatible store, such as s3://bucket/prefix. By default they are in the database." placeholder:"URL"`

	AllowUnverifiedDatabase bool `help:"Connect to a database on another machine without checking its certificate."`

	// Throwaway makes a private database that is small and ends with this process.
	Throwaway bool `kong:"-"`
}

// KeySource is the key-encryption key or the path of its file.
func (l Location) KeySource() string {
	if l.Keys == "" && l.DatabaseURL == "" {
		return filepath.Join(l.Data, "keys")
	}
	return l.Keys
}

func (l Location) checkDatabaseURL() error {
	if l.DatabaseURL == "" || l.AllowUnverifiedDatabase {
		return nil
	}
	return db.RequireVerified(l.DatabaseURL)
}

// bucket is nil without --files.
func (l Location) bucket() (*bucket.Bucket, error) {
	if l.Files == "" {
		return nil, nil
	}
	return bucket.Open(l.Files)
}

// Store is a migrated database and the key that opens it.
type Store struct {
	Location
	// AdminURL may change the schema. ServingURL is for answering requests.
	AdminURL, ServingURL string
	// Jobs sees every row, so nothing that answers a request may hold it.
	Jobs      *pgxpool.Pool
	Ring      *keyring.Ring
	FileStore filestore.Store
	// Cluster is nil unless the database is the private one.
	Cluster *localdb.Cluster
}

// Open starts the private database if there is one, migrates it and checks the key.
// It tells the operator of slow steps, and of a new key, on progress.
func (l Location) Open(ctx context.Context, progress io.Writer) (_ *Store, err error) {
	root, err := l.bucket()
	if err != nil {
		return nil, err
	}
	s, err := l.reach(ctx, progress)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, s.Close())
		}
	}()
	if err := db.Migrate(ctx, s.AdminURL); err != nil {
		return nil, err
	}
	if s.Jobs, err = db.OpenJobs(ctx, s.AdminURL); err != nil {
		return nil, err
	}
	if err := backup.RequireWhole(ctx, s.Jobs); err != nil {
		return nil, err
	}
	if s.FileStore, err = filestore.Open(ctx, s.Jobs, root); err != nil {
		return nil, err
	}
	if s.Ring, err = s.loadKey(ctx, progress); err != nil {
		return nil, err
	}
	return s, operator.AdoptKey(ctx, s.Jobs, s.Ring)
}

// reach starts the private database if there is one, and changes nothing in it.
func (l Location) reach(ctx context.Context, progress io.Writer) (s *Store, err error) {
	if l.KeySource() == "" {
		return nil, errNoKeys
	}
	if err := l.checkDatabaseURL(); err != nil {
		return nil, err
	}
	s = &Store{Location: l, AdminURL: l.DatabaseURL, ServingURL: l.DatabaseURL}
	if l.DatabaseURL == "" {
		if s.Cluster, err = localdb.Open(ctx, localdb.Options{Dir: l.Data, Progress: progress, Throwaway: l.Throwaway}); err != nil {
			return nil, err
		}
		s.AdminURL, s.ServingURL = s.Cluster.URL("postgres", "parley"), s.Cluster.URL("parley_serve", "parley")
	}
	return s, nil
}

// loadKey makes a key only for a private database that has never had one.
func (s *Store) loadKey(ctx context.Context, progress io.Writer) (*keyring.Ring, error) {
	source := s.KeySource()
	ring, missing := keyring.Load(source)
	if !errors.Is(missing, fs.ErrNotExist) || s.Cluster == nil {
		return ring, missing
	}
	if used, err := operator.HasKey(ctx, s.Jobs); err != nil {
		return nil, err
	} else if used {
		return nil, fmt.Errorf("the database is encrypted and its key is missing; put the file back or name it with --keys: %w", missing)
	}
	if err := keyring.NewRing().Save(source); err == nil && !s.Throwaway {
		fmt.Fprintf(progress, "Made the encryption key %s. Keep a copy somewhere else: without it, no message can be read.\n", source)
	} else if err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	return keyring.Load(source)
}

// Close stops the private database, unless another Parley process is using it.
func (s *Store) Close() error {
	if s.Jobs != nil {
		s.Jobs.Close()
	}
	if s.Cluster != nil {
		return s.Cluster.Close()
	}
	return nil
}
