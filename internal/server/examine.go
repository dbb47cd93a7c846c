package server

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"parley/internal/db"
	"parley/internal/keyring"
	"parley/internal/ops/localdb"
)

// A node with the largest default pools needs about this many connections.
const connectionsPerNode = 40

// Findings receives the results of an examination.
type Findings struct {
	Good, Note, Problem func(format string, args ...any)
}

// Exists reports whether the location names a database: another server's, or a private one that has been made.
func (l Location) Exists() bool {
	_, err := os.Stat(filepath.Join(l.Data, "postgres"))
	return l.DatabaseURL != "" || err == nil
}

// Examine checks the key and the database. It creates, starts and migrates nothing.
func (l Location) Examine(ctx context.Context, found Findings) {
	if !l.Exists() {
		found.Problem("There is no database in %s that this user can see. Pass the server's --data or --database-url, as the server's user.", l.Data)
		return
	}
	ring := l.examineKey(found)
	l.examineBucket(ctx, found)
	if l.DatabaseURL != "" {
		if err := l.checkDatabaseURL(); err != nil {
			found.Problem("%v", err)
		} else {
			examineDatabase(ctx, l.DatabaseURL, ring, found)
		}
		return
	}
	l.examineDisk(found)
	running, err := localdb.IfRunning(ctx, l.Data, func(cluster *localdb.Cluster) {
		examineDatabase(ctx, cluster.URL("postgres", "parley"), ring, found)
	})
	if err != nil {
		found.Problem("%v", err)
	} else if !running {
		found.Note(`The private database is not running, so it was not examined. "parley serve" starts it.`)
	}
}

func (l Location) examineBucket(ctx context.Context, found Findings) {
	store, err := l.bucket()
	if store != nil {
		err = store.Check(ctx)
	}
	if err != nil {
		found.Problem("%v. Check --files, the credentials, and that the bucket exists.", err)
	} else if store != nil {
		found.Good("Files can be written to, read from and removed from %s.", store)
	}
}

func (l Location) examineKey(found Findings) *keyring.Ring {
	source := l.KeySource()
	if source == "" {
		found.Problem("--database-url needs --keys.")
		return nil
	}
	ring, err := keyring.Load(source)
	if err != nil {
		found.Problem("%v. Put the key back, or name it with --keys.", err)
	} else if info, err := os.Stat(source); err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o007 != 0 {
		found.Problem("Other users can read the key. Run: chmod 600 %q", source)
	}
	return ring
}

func examineDatabase(ctx context.Context, url string, ring *keyring.Ring, found Findings) {
	database, err := db.Inspect(ctx, url)
	if errors.Is(err, db.ErrSharedSessions) {
		found.Problem("%v.", err)
		return
	} else if err != nil {
		found.Problem("%v. Check --database-url, and that one of its hosts is a running primary.", err)
		return
	}
	if database.Version < 15 {
		found.Problem("The database runs PostgreSQL %d. Upgrade it to 15 or later.", database.Version)
	} else {
		found.Good("PostgreSQL %d answers.", database.Version)
	}
	if !database.Durable {
		found.Problem("A power cut could lose acknowledged messages. Turn on fsync and full_page_writes in PostgreSQL.")
	}
	if database.WantsStandby && database.SkipsStandby {
		found.Problem("Commits do not wait for the replica, so a failover could lose acknowledged messages. Set synchronous_commit to on.")
	} else if database.WantsStandby {
		found.Good("Commits wait for a synchronous replica.")
	}
	if database.FreeConnections < connectionsPerNode {
		found.Note("Only %d connections are free, and a node can use about %d. Raise max_connections before adding one.", database.FreeConnections, connectionsPerNode)
	}
	if database.Obstacle != nil {
		found.Problem("This Parley cannot install or upgrade the database: %v.", database.Obstacle)
	}
	switch {
	case !database.Installed:
		found.Note(`The database is empty. "parley serve" sets it up.`)
	case database.Schema > database.KnownSchema:
		found.Problem("The database has schema %d and this Parley knows up to %d. Run a newer Parley.", database.Schema, database.KnownSchema)
	case database.Schema < database.KnownSchema:
		found.Note(`The database has schema %d. This Parley's "serve" upgrades it to %d.`, database.Schema, database.KnownSchema)
	default:
		found.Good("The schema is up to date.")
		examineTroubles(ctx, url, found)
		examinePeers(ctx, url, ring, found)
	}
	if database.Bypasses {
		found.Problem("%v", db.ErrBypassesPolicies)
	}
	if ring == nil || len(database.KeyChecks) == 0 {
		return
	}
	for version, check := range database.KeyChecks {
		if !bytes.Equal(ring.Check(version), check) {
			found.Problem("This is not the key that the database was encrypted with (version %d). Pass the original with --keys.", version)
			return
		}
	}
	found.Good("The key opens the database.")
}

// Examine checks the certificate, and that the server is ready at its public address.
func (t Transport) Examine(ctx context.Context, typedURL string, found Findings) {
	public, err := t.PublicURL(typedURL, t.Listen)
	if err != nil {
		found.Problem("%v", err)
		return
	}
	if public.Scheme == "https" && !t.servesTLS() && len(t.TrustedProxies) == 0 {
		found.Note("Without --trusted-proxies, everyone behind the proxy shares one limit on sign-in attempts.")
	}
	if t.TLSCert != "" {
		if files, err := loadCertificate(t.TLSCert, t.TLSKey); err != nil {
			found.Problem("%v", err)
		} else {
			examineCertificate(files.current.Leaf, public.Hostname(), found)
		}
	}

	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, public.String()+"/readyz", nil)
	if err != nil {
		found.Problem("%v", err)
		return
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		found.Problem(`The server does not answer: %v. Start "parley serve", or pass its address as --url.`, err)
		return
	}
	defer response.Body.Close()
	if reason, _ := io.ReadAll(io.LimitReader(response.Body, 200)); response.StatusCode != http.StatusOK {
		found.Problem("%s is not ready (%d: %s). See its log.", public, response.StatusCode, strings.TrimSpace(string(reason)))
	} else {
		found.Good("%s is ready.", public)
	}
}

func examineCertificate(leaf *x509.Certificate, host string, found Findings) {
	ends := leaf.NotAfter.Format(time.DateOnly)
	switch left := time.Until(leaf.NotAfter); {
	case leaf.VerifyHostname(host) != nil:
		found.Problem("The certificate is not for %s. Get one that is, or correct --url.", host)
	case left < leaf.NotAfter.Sub(leaf.NotBefore)/10:
		found.Problem("The certificate's last day is %s. Renew it; Parley needs no restart.", ends)
	default:
		found.Good("The certificate is for %s, until %s.", host, ends)
	}
}
