package server

import (
	"crypto/x509"
	"errors"
	"net/netip"
	"time"

	"parley/internal/auth/oauth"
	"parley/internal/auth/signin"
	"parley/internal/db"
	"parley/internal/delivery/egress"
	"parley/internal/delivery/smtp"
	"parley/internal/overload"
)

// Settings are the flags of the serve command.
type Settings struct {
	Transport `embed:""`
	URL       string `help:"The address that people and agents use, such as https://parley.example.com."`

	HourlySends     int64 `help:"Messages an hour from one account's agents, and as many from its person." default:"2000"`
	HourlyStrangers int64 `help:"First messages and contact requests to strangers an hour, for a person and again for their agents." default:"50"`
	ThreadBudget    int64 `help:"Messages an hour from one agent in one thread." default:"120"`
	AttachmentQuota int64 `help:"MiB of attachments that one account may keep." default:"1024"`
	StorageQuota    int64 `help:"MiB that one account may have sent and that are still kept, attachments included." default:"10240"`

	Load          overload.Settings `embed:""`
	StallTimeout  time.Duration     `help:"How long a client may take to send or read each 256 KiB." default:"30s"`
	DrainDelay    *time.Duration    `help:"How long a stopping node fails /readyz and goes on serving. By default 5s with --trusted-proxies, else 0."`
	MetricsListen string            `help:"Address for Prometheus metrics, such as 127.0.0.1:7471. By default there are none." placeholder:"ADDR"`

	TaskWait time.Duration `help:"The longest that a blocking A2A send waits for its task. By default it waits while a worker is present and no person has to act."`

	OutsideWait time.Duration `help:"The longest that one call to an outside agent's service may take." default:"2m"`

	Mail   smtp.Settings   `embed:""`
	SignIn signin.Settings `embed:""`

	Upkeep time.Duration `hidden:"" help:"How often to purge, and to see whether a backup is due." default:"15m"`

	OAuth         oauth.Settings `embed:""`
	ClientOrigins []string       `help:"Origins of web pages that may call /mcp and /a2a, such as https://app.example.com." placeholder:"ORIGIN"`

	SecurityContact string `help:"Email address or https URL for reports of flaws, published on /security and in security.txt." placeholder:"ADDRESS"`

	Federation string `help:"Which servers this one exchanges mail with: those that are listed, or any that is not blocked." enum:"listed,open" default:"listed"`

	AllowNetworks []netip.Prefix `help:"Private networks that outbound requests may reach, such as 10.1.0.0/16." placeholder:"CIDR"`
	// OutboundRoots, if set, replaces the system's certificate authorities.
	OutboundRoots *x509.CertPool `kong:"-"`
}

func (s Settings) egress() egress.Options {
	return egress.Options{Allow: s.AllowNetworks, RootCAs: s.OutboundRoots}
}

func (s Settings) limits() (db.Limits, error) {
	if min(s.HourlySends, s.HourlyStrangers, s.ThreadBudget, s.AttachmentQuota, s.StorageQuota) < 0 || max(s.AttachmentQuota, s.StorageQuota) > 1<<40 {
		return db.Limits{}, errors.New("a limit is negative or too large")
	}
	if s.OutsideWait <= 0 {
		return db.Limits{}, errors.New("--outside-wait must be more than 0")
	}
	if s.StallTimeout <= 0 {
		return db.Limits{}, errors.New("--stall-timeout must be more than 0")
	}
	return db.Limits{
		HourlySends: s.HourlySends, HourlyStrangers: s.HourlyStrangers, ThreadBudget: s.ThreadBudget, AttachmentQuota: s.AttachmentQuota << 20,
		StorageQuota: s.StorageQuota << 20, AccountWaiters: s.Load.AccountWaiters,
	}, nil
}
