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
}

func notificationsSection(v *visit) (templ.Component, error) {
	choices, err := alert.ChoicesOf(v.ctx, v.me)
	if err != nil {
		return nil, err
	}
	key, err := alert.PushKey(v.me)
	return page.Notifications(choices, key, v.Alerts.Mail.On()), err
}

func startPush(v *visit) error {
	return v.changed(v.Alerts.StartPush(v.ctx, v.me, alert.Device{Endpoint: v.field("endpoint"), P256dh: v.field("p256dh"), Auth: v.field("auth")}))
}

func stopPush(v *visit) error { return v.changed(alert.StopPush(v.ctx, v.me)) }

func setReminders(v *visit) error {
	return v.changed(alert.SetReminders(v.ctx, v.me, v.ticked("wanted")))
}
