package server

import (
	"context"
	"os"
	"time"

	"github.com/google/uuid"

	"parley/internal/auth/caller"
	"parley/internal/auth/signin"
	"parley/internal/core/task"
	"parley/internal/delivery/alert"
	"parley/internal/delivery/live"
	"parley/internal/delivery/outbox"
	"parley/internal/delivery/outside"
	"parley/internal/delivery/peer"
	"parley/internal/delivery/webhook"
	"parley/internal/job"
	"parley/internal/ops/backup"
	"parley/internal/ops/filestore"
	"parley/internal/ops/health"
	"parley/internal/ops/indexing"
	"parley/internal/ops/purge"
	"parley/internal/ops/rotation"
	"parley/internal/ops/stalls"
	"parley/internal/transport/a2a"
)

// jobs lists all of this node's background work.
func (s *Server) jobs() []job.Job {
	store, pool := s.store, s.store.Jobs
	monitor := health.Monitor{Jobs: pool, Hub: s.Hub}
	host, _ := os.Hostname() // the name is only shown
	jobs := []job.Job{
		outbox.NewWorker(pool, s.senders()),
		// One run may read a card, look for an earlier try, and send.
		outbox.NewWorkerApart("outside agents", pool, s.Site.Outside.Senders(), outside.CallsAtOnce, 10*s.settings.OutsideWait+time.Minute),
		outbox.WebhookTender{Jobs: pool, Hub: s.Hub},
		stalls.Job{Jobs: pool, Hub: s.Hub},
		peer.NewSender(s.exchange, pool, s.Hub),
		peer.Upkeep{Exchange: s.exchange, Jobs: pool},
		purge.Job{Monitor: monitor, Every: s.settings.Upkeep},
		health.ClockJob{Monitor: monitor},
		filestore.SweepJob{Store: store.FileStore, Every: s.settings.Upkeep},
		s.packer,
		indexing.NewReindexer(pool, store.Ring),
		keyForgetter{gate: s.Gate},
		rotation.Node{
			ID: uuid.New(), Jobs: pool, Ring: store.Ring, Source: store.keyFile(),
			Name: host + " on " + s.listener.Addr().String(), RefreshGrace: s.settings.OAuth.RefreshGrace, HasBucket: store.FileStore.Bucket != nil,
		},
	}
	if store.keepsLedger() {
		jobs = append(jobs, &backup.LedgerJob{Monitor: monitor, Writer: backup.NewLedgerWriter(pool, store.LedgerDir())})
	}
	if s.disk != nil {
		jobs = append(jobs,
			backup.DailyJob{Monitor: monitor, Files: store.FileStore, Folder: store.backups(), LedgerDir: store.LedgerDir(), Every: s.settings.Upkeep},
			backup.SpaceJob{Monitor: monitor, Folder: store.backups(), Guard: s.disk})
	}
	return jobs
}

// senders has one for each kind of notice in the outbox.
func (s *Server) senders() map[string]outbox.Sender {
	return map[string]outbox.Sender{
		task.PushKind:          task.PushSender(s.Gate, a2a.Poster(s.Outbound)),
		webhook.Kind:           s.Webhooks.Sender(s.Gate),
		alert.PushKind:         s.Site.Alerts.PushSender(s.Gate),
		alert.ReminderKind:     s.Site.Alerts.ReminderSender(s.Gate),
		alert.ServiceKind:      s.Site.Alerts.ServiceSender(s.Gate, s.Hub),
		alert.ServiceTestKind:  s.Site.Alerts.ServiceSender(s.Gate, s.Hub),
		signin.ResetKind:       s.Site.SignIn.ResetSender(),
		signin.EmailChangeKind: s.Site.SignIn.EmailChangeSender(),
	}
}

// keyForgetter empties the cache of keys when an account is deleted, and again a minute later, for
// what a request that was then under way has put back.
type keyForgetter struct{ gate *caller.Gate }

func (keyForgetter) Schedule() job.Schedule {
	return job.Schedule{Name: "shredding", Deadline: time.Second, Topics: []int64{live.Shredded}}
}

func (f keyForgetter) Run(context.Context) (time.Duration, error) {
	f.gate.Forget()
	time.AfterFunc(time.Minute, f.gate.Forget)
	return 0, nil
}
