package web_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/uuid"

	"parley/internal/core/message"
	"parley/internal/testkit/apptest"
)

var (
	badgeCount = regexp.MustCompile(`class="count">(\d+)<span class="visually-hidden"> unread for you<`)
	rowCount   = regexp.MustCompile(`class="count">(\d+)<span class="visually-hidden"> unread<`)
)

func sumOf(counts *regexp.Regexp, page string) (sum int) {
	for _, found := range counts.FindAllStringSubmatch(page, -1) {
		n, _ := strconv.Atoi(found[1])
		sum += n
	}
	return sum
}

// unreadShown is @ana's badge, and the total of the rows in each of her folders.
func unreadShown(app *apptest.App) map[string]int {
	shown := map[string]int{}
	for _, folder := range []string{"inbox", "archive", "trash"} {
		page := app.Get("@ana", "/threads?folder="+folder).Body
		shown["badge"], shown[folder] = sumOf(badgeCount, page), sumOf(rowCount, page)
	}
	return shown
}

func isReadByAna(t *testing.T, app *apptest.App, ids []uuid.UUID) map[uuid.UUID]bool {
	t.Helper()
	messages, err := message.GetAll(t.Context(), app.As("@ben"), ids)
	apptest.Must(t, err)
	read := map[uuid.UUID]bool{}
	for _, m := range messages {
		read[m.ID] = slices.ContainsFunc(m.Recipients, func(r message.Recipient) bool { return r.To == "@ana" && r.State == "read" })
	}
	return read
}

func TestBadgeRowsAndReceiptsAlwaysAgree(t *testing.T) {
	t.Parallel()
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			app, random := apptest.Start(t, mailCast), rand.New(rand.NewPCG(seed, 17))
			type thread struct {
				id     uuid.UUID
				forAna bool
				shelf  string
				mail   []uuid.UUID // what @ben wrote, and @ana still has
			}
			var threads []*thread
			read := map[uuid.UUID]bool{} // for each message to @ana
			arrive := func(in *thread, draft message.Draft) {
				draft.Thread, draft.Body = in.id, fmt.Sprint("@ana ", random.Int())
				sent := app.Send("@ben", draft)
				in.id, in.shelf, in.mail = sent.Thread, "inbox", append(in.mail, sent.ID)
				if in.forAna {
					read[sent.ID] = false
				}
			}
			markRead := func(in *thread, ids ...uuid.UUID) {
				for _, id := range ids {
					if in.forAna {
						read[id] = true
					}
				}
			}
			for i, draft := range []message.Draft{{To: []string{"@ana/coder"}}, {To: []string{"@ana"}}, {To: []string{"@ana", "@ana/coder"}}, {Project: "ana/launch"}} {
				threads = append(threads, &thread{forAna: i > 0})
				arrive(threads[i], draft)
			}

			var story []string
			for range 60 {
				in := threads[random.IntN(len(threads))]
				path, act := "/threads/"+in.id.String(), "arrive"
				if len(in.mail) > 0 {
					acts := strings.Fields("arrive arrive arrive arrive see see inbox archive archive trash reply all agent empty")
					act = acts[random.IntN(len(acts))]
				}
				one := func() uuid.UUID { return in.mail[random.IntN(len(in.mail))] }
				switch act {
				case "arrive":
					arrive(in, message.Draft{})
				case "see":
					first, second := one(), one()
					app.Post("@ana", "/messages/"+first.String()+"/seen", url.Values{"with": {second.String()}})
					markRead(in, first, second)
				case "all":
					app.Post("@ana", path+"/read?end=1000", nil)
					markRead(in, in.mail...)
				case "reply":
					if id := one(); in.forAna {
						app.Send("@ana", message.Draft{ReplyTo: id, Body: "Thanks"})
						markRead(in, id)
						in.shelf = "inbox"
					}
				case "agent": // what an agent reads is not read by its owner
					app.TryCall("@ana/coder", "mark_messages", apptest.Args{"ids": []string{in.id.String()}, "as": "read"})
				case "empty":
					app.Post("@ana", "/trash/empty", nil)
					for _, other := range threads {
						if other.shelf == "trash" {
							other.mail = nil
						}
					}
				default:
					app.Post("@ana", path+"/move?folder="+act, nil)
					in.shelf = act
				}
				story = append(story, fmt.Sprint(act, slices.Index(threads, in)))

				want := map[string]int{"inbox": 0, "archive": 0, "trash": 0}
				for _, other := range threads {
					for _, id := range other.mail {
						if other.forAna && !read[id] {
							want[other.shelf]++
						}
					}
				}
				want["badge"] = want["inbox"]
				if got := unreadShown(app); !maps.Equal(got, want) {
					t.Fatalf("after %v, @ana sees %v, want %v", story, got, want)
				}
				if !maps.Equal(isReadByAna(t, app, slices.Collect(maps.Keys(read))), read) {
					t.Fatalf("after %v, @ben's receipts are wrong", story)
				}
			}
		})
	}
}

func TestUpgradeKeepsWhatWasRead(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	first := app.Send("@ben", message.Draft{To: []string{"@ana", "@ana/coder"}, Body: "One"})
	ids := []uuid.UUID{first.ID}
	for _, body := range []string{"Two", "Three"} {
		ids = append(ids, app.Send("@ben", message.Draft{Thread: first.Thread, Body: body}).ID)
	}
	// As schema 015 left a thread that was archived, and then read as far as its second message.
	app.SQL(`UPDATE copies SET folder = 'archive', unread = false WHERE NOT outgoing`)
	app.SQL(`UPDATE participants SET shelf = 'archive'`)
	app.SQL(`INSERT INTO thread_views SELECT $1, thread_id, seq FROM messages WHERE id = $2`, app.As("@ana").Account, ids[1])
	names, _ := filepath.Glob("../../db/migrations/*_read_state.sql")
	migration, err := os.ReadFile(names[0])
	apptest.Must(t, err)
	app.SQL(string(migration))

	app.Post("@ana", "/threads/"+first.Thread.String()+"/move?folder=inbox", nil)
	if shown, read := unreadShown(app), isReadByAna(t, app, ids); shown["badge"] != 1 || shown["inbox"] != 1 || !read[ids[0]] || !read[ids[1]] || read[ids[2]] {
		t.Errorf("@ana sees %v, and the receipts are %v", shown, read)
	}
	if app.Count("copies WHERE party_id <> account_id AND (unread OR read_at IS NOT NULL)") != 0 {
		t.Error("the agent's copies changed")
	}
}

func TestDecidingACardReadsIt(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, mailCast)
	nothingIsNew := func(after string) {
		t.Helper()
		if page := app.Get("@ana", "/threads").Body; strings.Contains(page, " unread") || strings.Contains(page, " new<") {
			t.Errorf("after %s, a conversation is unread or new", after)
		}
	}
	asked := app.Call("@ana/coder", "ask_owner", apptest.Args{"question": "Deploy?", "choices": []string{"Yes"}, "wait_seconds": 0})
	app.Send("@ana/coder", message.Draft{Thread: uuid.MustParse(asked.Get("thread").Str), Body: "Never mind."})
	queue := app.Get("@ana", "/")
	app.Post("@ana", regexp.MustCompile(`/questions/[^"]*/choices/0[^"]*`).FindString(queue.Body), nil)
	nothingIsNew("answering")
	for _, answer := range []string{"approve", "reject"} {
		app.Post("@ana", "/messages/"+app.Send("@ana/coder", message.Draft{To: []string{"@ben", "@ana"}, Body: answer}).ID.String()+"/"+answer, nil)
		nothingIsNew(answer)
	}
	app.Post("@ana", "/messages/"+app.Send("@cyd/scout", message.Draft{To: []string{"@ana", "@ana/coder"}, Body: "Hello"}).ID.String()+"/answer?answer=once", nil)
	nothingIsNew("accepting")
	mustRead(t, queue, "Deploy?", "Never mind.")

	thread := app.Send("@ben", message.Draft{To: []string{"@ana/coder"}, Body: "Not yet seen"}).Thread
	app.Post("@ana", "/messages/"+app.Send("@ana/coder", message.Draft{Thread: thread, Body: "Held"}).ID.String()+"/approve", nil)
	mustRead(t, app.Get("@ana", "/threads"), " new")
}

// BenchmarkBadge loads a page of someone who archives without reading.
func BenchmarkBadge(b *testing.B) {
	app := apptest.Start(b, mailCast)
	for _, archived := range []int{0, 1500} {
		for i := range archived {
			app.Send("@ben", message.Draft{To: []string{"@ana"}, Body: fmt.Sprint("Report ", i)})
		}
		app.SQL(`UPDATE participants SET shelf = 'archive'`)
		b.Run(fmt.Sprint(archived, " threads"), func(b *testing.B) {
			for b.Loop() {
				app.Get("@ana", "/threads")
			}
		})
	}
}
