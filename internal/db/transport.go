package db

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
)

// RequireVerified fails if the URL, with the PG* variables, allows a connection to another machine
// whose certificate is not checked. It connects to nothing.
func RequireVerified(url string) error {
	config, err := configFor(url, "none", nil)
	if err != nil {
		return err
	}
	first := &pgconn.FallbackConfig{Host: config.ConnConfig.Host, TLSConfig: config.ConnConfig.TLSConfig}
	for _, way := range append(config.ConnConfig.Fallbacks, first) {
		if !isLocal(way.Host) && !verifies(way.TLSConfig) {
			return fmt.Errorf("the connection to the database at %s would not be verified: add sslmode=verify-full to --database-url, "+
				"with sslrootcert=FILE for a private authority, or pass --allow-unverified-database", way.Host)
		}
	}
	return nil
}

func isLocal(host string) bool {
	network, _ := pgconn.NetworkAddress(host, 0)
	address, err := netip.ParseAddr(host)
	return network == "unix" || strings.EqualFold(host, "localhost") || err == nil && address.IsLoopback()
}

// verify-ca checks no name, so it proves something only under an authority that the operator chose.
func verifies(config *tls.Config) bool {
	return config != nil && (!config.InsecureSkipVerify || config.VerifyPeerCertificate != nil && config.RootCAs != nil)
}
