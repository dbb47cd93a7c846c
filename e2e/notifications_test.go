package e2e_test

import (
	"crypto/ecdh"
	"crypto/rand"
	"encoding/base64"
	"fmt"
	"net/http"
	"net/netip"
	"testing"

	"parley/e2e/browser"
	"parley/internal/core/message"
	"parley/internal/server"
	"parley/internal/testkit/apptest"
)

func TestTheAppInstallsAndTurnsPushOn(t *testing.T) {
	t.Parallel()
	app := apptest.Start(t, apptest.Pair, func(s *server.Settings) { s.AllowNetworks = []netip.Prefix{netip.MustParsePrefix("127.0.0.1/32")} })
	card := "request-" + app.Send("@cyd", message.Draft{To: []string{"@ben/reviewer"}, Body: "Hello"}).ID.String()
	tab := browser.New(t, app.Address)
	gives := func(js, wanted string) {
		t.Helper()
		var got string
		if tab.Eval(js, &got); got != wanted {
			t.Errorf("got %q, want %q, from %.200s", got, wanted, js)
		}
	}
	tab.Go("/#" + card)
	tab.Fill("Handle", "@ben")
	tab.Fill("Password", app.Passwords["@ben"])
	tab.Click("Sign in")
	tab.See("wants to reach")
	gives(`document.querySelector(".card:target").id`, card)

	tab.Go("/settings")
	tab.See("Email is off")
	gives(`(async () => {
		const { href } = document.querySelector("link[rel=manifest]");
		const { display, icons } = await (await fetch(href)).json();
		const images = icons.map(({ src }) => Object.assign(new Image(), { src: new URL(src, href) }));
		await Promise.all(images.map((image) => image.decode()));
		return [display, ...images.map((image) => image.naturalWidth)].join();
	})()`, "standalone,192,512")

	// A real subscription would call the browser maker's push service, so that one call is replaced.
	key, err := ecdh.P256().GenerateKey(rand.Reader)
	apptest.Must(t, err)
	tab.Eval(fmt.Sprintf(`
		Notification.requestPermission = async () => "granted";
		PushManager.prototype.getSubscription = async () => null;
		PushManager.prototype.subscribe = async ({ applicationServerKey }) => {
			window.keyLength = String(applicationServerKey.length);
			return { toJSON: () => ({ endpoint: "https://" + location.host, keys: { p256dh: %q, auth: "A".repeat(22) } }) };
		}; 0`, base64.RawURLEncoding.EncodeToString(key.PublicKey().Bytes())), nil)
	tab.Click("Turn on push")
	tab.See("Push is on for this device")
	gives(`keyLength`, "87")
	gives(`navigator.serviceWorker.ready.then(({ scope, active }) => scope + " " + active.scriptURL)`, app.Address+"/ "+app.Address+"/app/worker.js")
	tab.Shots("notifications")
	tab.Click("Turn off push")
	tab.See("Push is off for this device")

	// The worker's own code, given a push and a click on what it showed.
	gives(`(async () => {
		const on = {}, did = [];
		let notification, work;
		const self = {
			addEventListener: (name, handler) => (on[name] = handler),
			registration: { showNotification: (title, { data }) => (did.push(title), notification = { data, close() {} }) },
			clients: { matchAll: async () => [{ url: location.href }], openWindow: (path) => did.push(path) },
		};
		`+app.Do(http.MethodGet, "/app/worker.js", nil).Body+`
		on.push({ data: { json: () => ({ title: "1 thing needs you", path: "/#card" }) }, waitUntil() {} });
		on.notificationclick({ notification, waitUntil: (promise) => (work = promise) });
		await work;
		return did.join();
	})()`, "1 thing needs you,/#card")
}
