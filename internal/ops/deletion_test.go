package ops_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"parley/internal/auth/signin"
	"parley/internal/core/agent"
	"parley/internal/core/message"
	"parley/internal/core/project"
	"parley/internal/core/task"
	"parley/internal/ops/operator"
	"parley/internal/testkit/apptest"
)

const password = "a long enough password"

func (w world) signUp(handle string) (cookie string, err error) {
	code, err := operator.Invite(w.t.Context(), w.Store.Jobs)
	must(w.t, err)
	return signin.Up(w.t.Context(), w.Gate, code, handle, password)
}

// confirm makes these people's sign-ins recent.
func (w world) confirm(people ...string) {
	for _, person := range people {
		w.SQL(`UPDATE credentials SET proved_at = now() WHERE id = $1`, w.As(person).Connection)
	}
}

func TestDeletingAnAccountShredsItAndLeavesOthersTheirs(t *testing.T) {
	w := start(t)
	other := world{w.Node(), t}
	ben := other.As("@ben")
	group := w.write("@ben", "group", "@ana", "@cyd")
	private := w.Send("@ben", message.Draft{To: []string{"@ben/reviewer"}, Body: "private", Uploads: notes})
	home := w.Send("@ben/reviewer", message.Draft{Project: "ben/home", Body: "home"})
	post := w.Send("@ben", message.Draft{Project: "ben/launch", Body: "post"})
	work := w.Send("@ana/coder", message.Draft{To: []string{"@ben/reviewer"}, Body: "work", TaskState: message.Submitted})

	says(t, w.page("@ben", "/settings/data"), "Type ben to confirm")
	says(t, w.post("@ben", "/settings/data/delete", http.StatusUnprocessableEntity, "confirm", "ben"), "last 10 minutes")
	w.confirm("@ben")
	says(t, w.post("@ben", "/settings/data/delete", http.StatusUnprocessableEntity, "confirm", "ana"), "nothing was deleted")
	w.post("@ben", "/settings/data/delete", http.StatusNoContent, "confirm", " @Ben ")

	equal(t, "his vaults", w.Count(`vaults WHERE account_id = $1`, ben.Account), 0)
	for _, node := range []world{w, other} {
		ana := node.As("@ana")
		apptest.Until(t, "a node drops his keys", func() bool { _, cached := ana.CachedVault(ben.Account); return !cached })
		equal(t, "his agent's token works", node.works(w.Tokens["@ben/reviewer"]), false)
	}
	_, err := w.signUp("ben")
	failsSaying(t, err, "is taken")
	says(t, w.post("@ana", "/admin/accounts/ben/restore", http.StatusUnprocessableEntity), "deleted their account")
	equal(t, "the admin's list has him", strings.Contains(w.page("@ana", "/admin"), "/admin/accounts/ben"), false)

	w.purge()
	equal(t, "tables with mail that was his alone", fmt.Sprint(w.tablesWith(private.ID, private.Thread, home.ID, home.Thread)), "[]")
	// What is left is his address, and the others' messages that name him.
	equal(t, "tables with his id", fmt.Sprint(w.tablesWith(ben.Account)), "[accounts copies mailboxes messages participants parties threads]")
	equal(t, "his copies", w.Count(`copies WHERE account_id = $1 AND folder <> 'gone'`, ben.Account), 0)

	w.Send("@ana", message.Draft{Thread: group.Thread, Body: "reply"})
	equal(t, "the group's thread", w.read("@cyd", group.Thread), "group reply")
	failed, err := task.Get(t.Context(), w.As("@ana/coder"), work.ID)
	must(t, err)
	equal(t, "the task", failed.State, "failed")
	inherited, err := project.Shareable(t.Context(), w.As("@ana"))
	must(t, err)
	equal(t, "her projects", fmt.Sprint(inherited), "[ana/launch ana/launch-2]")
	equal(t, "his post", w.read("@ana/coder", post.Thread), "post")
	says(t, w.page("@ana", "/"), "is now ana/launch-2")
	for _, path := range []string{"/threads", "/threads/" + group.Thread.String(), "/threads/" + work.Thread.String(), "/people", "/reach", "/projects/ana/launch-2"} {
		w.page("@ana", path)
	}
}

func TestTheLastAdminMustNameASuccessor(t *testing.T) {
	w := start(t)
	w.confirm("@ana", "@cyd")
	says(t, w.post("@ana", "/settings/data/delete", http.StatusUnprocessableEntity, "confirm", "ana"), "last admin")
	w.post("@cyd", "/settings/data/delete", http.StatusNoContent, "confirm", "cyd", "successor", "@ben")
	equal(t, "admins after someone else names one", w.Count(`accounts WHERE is_admin`), 1)
	w.post("@ana", "/settings/data/delete", http.StatusNoContent, "confirm", "ana", "successor", "@Ben")
	w.page("@ben", "/admin")
}

func TestADeletedAgentsMailStaysWithItsOwner(t *testing.T) {
	w := start(t)
	ana := w.As("@ana")
	got, held := w.write("@ben", "got", "@ana/drafter"), w.write("@ana/drafter", "held", "@ben")
	waiting := w.write("@cyd", "waiting", "@ana/drafter")
	says(t, w.page("@ana", "/agents/drafter"), "Type drafter to confirm")
	says(t, w.post("@ana", "/agents/drafter/delete", http.StatusUnprocessableEntity, "confirm", "coder"), "nothing was deleted")
	says(t, w.post("@ana", "/agents/drafter/delete", http.StatusUnprocessableEntity, "confirm", "drafter"), "waiting in your requests")
	must(t, message.AnswerRequest(t.Context(), ana, waiting.ID, "decline", false))
	w.post("@ana", "/agents/drafter/delete", http.StatusNoContent, "confirm", "drafter")
	w.purge()

	equal(t, "its token works", w.works(w.Tokens["@ana/drafter"]), false)
	equal(t, "its page", w.Get("@ana", "/agents/drafter").Status, http.StatusNotFound)
	equal(t, "its mail", w.read("@ana", got.Thread)+" "+w.read("@ana", held.Thread), "got held")
	says(t, w.page("@ana", "/threads"), got.Thread.String())
	equal(t, "held messages", w.Count(`messages WHERE state = 'held'`)+w.Count(`review_queue`), 0)
	equal(t, "it is listed", strings.Contains(w.Call("@ana/coder", "find_recipients", apptest.Args{}).Raw, "drafter"), false)
	for _, sender := range []string{"@ben", "@ana"} {
		_, err := w.TrySend(sender, message.Draft{To: []string{"@ana/drafter"}, Body: "Hello"})
		failsSaying(t, err, "No recipient is accepting")
	}
	_, err := agent.NewToken(t.Context(), ana, "@ana/drafter", "again")
	failsSaying(t, err, "no such agent")
	_, err = agent.Create(t.Context(), ana, "drafter", "open")
	failsSaying(t, err, "not reissued")
}

func TestAnExportHoldsAllThatAPersonReadsAndNothingElse(t *testing.T) {
	w := start(t)
	w.write("@ben", "expired", "@ana")
	w.pass(181 * day)
	w.fill()
	w.write("@ben", "not hers", "@cyd")
	var uploads []message.Upload
	for _, name := range []string{"../../etc/passwd", `C:\NUL. `, "same", "same", strings.Repeat("語", 196) + ".txt"} {
		uploads = append(uploads, message.Upload{Name: name, Data: []byte("attached words")})
	}
	w.Send("@ben", message.Draft{To: []string{"@ana"}, Body: "walrus \"files\"\n<b>", Uploads: uploads})

	must(t, project.GrantSpeakers(t.Context(), w.As("@ana"), "ben/launch"))
	must(t, project.SetRule(t.Context(), w.As("@ana"), "ben/launch", "ask"))

	if stale := w.Get("@ana", "/settings/data/export"); strings.HasPrefix(stale.Body, "PK") {
		t.Fatal("a cookie alone got the export")
	}
	w.confirm("@ana")
	download := w.page("@ana", "/settings/data/export")
	archive, err := zip.NewReader(strings.NewReader(download), int64(len(download)))
	must(t, err)
	file := func(name string) string {
		content, err := fs.ReadFile(archive, name)
		must(t, err)
		equal(t, name+" is JSON", gjson.ValidBytes(content), path.Ext(name) == ".json")
		return string(content)
	}
	messages := gjson.Parse(file("messages.json"))
	equal(t, "messages", len(messages.Array()), 8)
	equal(t, "those that are hers", len(messages.Get(`#(body%"walrus*")#`).Array()), 8)
	equal(t, "keys", strings.Contains(messages.Raw, `"key"`), false)
	paths := messages.Get("#.attachments.#.path|@flatten").Array()
	equal(t, "attachments", len(paths), 7)
	equal(t, "files", len(archive.File), 4+7)
	for _, p := range paths {
		equal(t, p.Str, file(p.Str), "attached words")
		if dir, name := path.Split(p.Str); dir != "attachments/" || len(name) > 255 || strings.ContainsAny(name, `\:`) || strings.HasSuffix(name, ".") {
			t.Errorf("%q is not a safe path", p.Str)
		}
	}
	equal(t, "account", gjson.Get(file("account.json"), "[email,contacts]|@ugly").Raw, `["ana@acme.example",["@ben"]]`)
	equal(t, "agents", gjson.Get(file("agents.json"), "#.address").Raw, `["@ana/coder","@ana/drafter"]`)
	equal(t, "her rule for a project", gjson.Get(file("account.json"), `rules.#(from=="ben/launch").mode`).Str, "ask")
	equal(t, "her grant for it", gjson.Get(file("agents.json"), `0.grants.#(kind=="project").project`).Str, "ben/launch")
	says(t, file("activity.json"), "request_accepted")
}
