package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"parley/internal/ops/cast"
	"parley/internal/ops/localdb"
)

// instance is a freshly installed Parley with its private database. Only its hourly limits differ
// from the defaults.
type instance struct {
	*session
	cast.Credentials
	data, host string
	process    *os.Process
	cluster    *localdb.Cluster
	sql        *pgxpool.Pool
}

func (s *session) install(people cast.Cast, flags ...string) *instance {
	p := &instance{session: s, data: filepath.Join(s.dir, fmt.Sprint("data-", len(must(os.ReadDir(s.dir)))))}
	p.cluster = must(localdb.Open(s.ctx, localdb.Options{Dir: p.data}))
	s.atEnd(p.cluster.Close)
	seed := p.command("seed", "-")
	seed.Stdin = bytes.NewReader(must(json.Marshal(people)))
	check(json.Unmarshal(output(seed), &p.Credentials))
	p.sql = must(pgxpool.New(s.ctx, p.cluster.URL("postgres", "parley")))
	s.atEnd(func() error { p.sql.Close(); return nil })

	const plenty = "1000000000"
	serve := p.command("serve", "--listen=127.0.0.1:0", "--hourly-sends="+plenty, "--hourly-strangers="+plenty, "--thread-budget="+plenty,
		"--cpu-profile="+s.Profile)
	serve.Args = append(serve.Args, flags...)
	serve.Stderr = os.Stderr
	printed := bufio.NewReader(must(serve.StdoutPipe()))
	check(serve.Start())
	p.process = serve.Process
	s.atEnd(func() error {
		_ = serve.Process.Signal(os.Interrupt) // Ctrl-C may have reached it already
		_, _ = io.Copy(io.Discard, printed)
		return serve.Wait()
	})
	p.host = strings.TrimSpace(strings.TrimPrefix(must(printed.ReadString('\n')), "Parley is at http://"))
	return p
}

// command is an operator's command for this instance. It ignores the PARLEY_ variables of whoever
// runs the benchmark, which could name a real database.
func (p *instance) command(args ...string) *exec.Cmd {
	command := exec.Command(p.binary, args...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "PARLEY_DATA=" + p.data}
	return command
}

// beside is a command that runs beside an agent.
func (p *instance) beside(agent string, args ...string) *exec.Cmd {
	command := p.command(args...)
	command.Env = append(command.Env, "PARLEY_URL=http://"+p.host, "PARLEY_TOKEN="+p.Tokens[agent])
	return command
}

func (p *instance) count(table string) (rows int) {
	check(p.sql.QueryRow(p.ctx, "SELECT count(*) FROM parley."+table).Scan(&rows))
	return rows
}

// stored is rate for sends. It fails unless every acknowledged message is in the database.
func (p *instance) stored(clients int, send func(client int)) float64 {
	before, used := p.count("messages"), p.usage()
	done, perSecond := p.rate(clients, send)
	if p.Costs {
		fmt.Printf("%d clients, %.0f/s; each send took %s\n", clients, perSecond, p.usage().each(used, done))
	}
	if added := p.count("messages") - before; added != done {
		failf("Parley acknowledged %d messages and stored %d", done, added)
	}
	return perSecond
}

// pairs is a cast in which each sender(i) and recipient(i), in accounts of their own, may write to
// each other. The first two people have passwords.
func pairs(n int) (people cast.Cast) {
	for i := range n {
		for _, side := range [][2]string{{sender(i), recipient(i)}, {recipient(i), sender(i)}} {
			me, other := ownerOf(side[0]), ownerOf(side[1])
			people.People = append(people.People, cast.Person{Handle: me, Password: new(i == 0), Agents: []cast.Agent{{Handle: "bot"}}})
			people.Grants = append(people.Grants, cast.Grant{Agent: side[0], To: other})
			people.Rules = append(people.Rules, cast.Rule{By: me, From: other, Mode: "always"})
		}
		people.Contacts = append(people.Contacts, [2]string{ownerOf(sender(i)), ownerOf(recipient(i))})
	}
	return people
}

func sender(i int) string { return fmt.Sprintf("@sender-%d/bot", i) }

func recipient(i int) string { return fmt.Sprintf("@recipient-%d/bot", i) }

func ownerOf(agent string) string { return strings.TrimSuffix(agent, "/bot") }
