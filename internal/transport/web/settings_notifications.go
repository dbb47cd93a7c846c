package web

import (
	"github.com/a-h/templ"

	"parley/internal/delivery/alert"
	"parley/internal/transport/web/page"
)

var notificationRoutes = []route{
	{pattern: "POST /settings/push", handle: startPush},
	{pattern: "POST /settings/push/stop", handle: stopPush},
	{pattern: "POST /settings/reminders", handle: setReminders},
	{pattern: "POST /settings/services/{kind}", handle: startService},
	{pattern: "POST /settings/services/{kind}/test", handle: testService},
	{pattern: "POST /settings/services/{kind}/stop", handle: stopService},
}

func notificationsSection(v *visit) (templ.Component, error) {
	choices, err := alert.ChoicesOf(v.ctx, v.me)
	if err != nil {
		return nil, err
	}
	services, err := alert.ServicesOf(v.ctx, v.me)
	if err != nil {
		return nil, err
	}
	key, err := alert.PushKey(v.me)
	return page.Notifications(choices, services, key, v.Alerts.Mail.On()), err
}

func startPush(v *visit) error {
	return v.changed(v.Alerts.StartPush(v.ctx, v.me, alert.Device{Endpoint: v.field("endpoint"), P256dh: v.field("p256dh"), Auth: v.field("auth")}))
}

func stopPush(v *visit) error { return v.changed(alert.StopPush(v.ctx, v.me)) }

func startService(v *visit) error {
	return v.changed(v.Alerts.StartService(v.ctx, v.me, v.r.PathValue("kind"), alert.Endpoint{URL: v.field("url"), Token: v.field("token")}))
}

func testService(v *visit) error {
	return v.changed(alert.TestService(v.ctx, v.me, v.r.PathValue("kind")))
}

func stopService(v *visit) error {
	return v.changed(alert.StopService(v.ctx, v.me, v.r.PathValue("kind")))
}

func setReminders(v *visit) error {
	return v.changed(alert.SetReminders(v.ctx, v.me, v.ticked("wanted")))
}
