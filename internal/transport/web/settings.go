package web

import (
	"github.com/a-h/templ"

	"parley/internal/core/message"
	"parley/internal/transport/web/page"
)

var settingsRoutes = []route{{pattern: "GET /settings", handle: showSettings}}

// settingsSections are the parts of the settings page, in order. They share one live region.
var settingsSections = []func(*visit) (templ.Component, error){
	signInSections,
	notificationsSection,
	browsersSection,
	dataLinkSection,
}

func showSettings(v *visit) (err error) {
	sections := make([]templ.Component, len(settingsSections))
	for i, section := range settingsSections {
		if sections[i], err = section(v); err != nil {
			return err
		}
	}
	return v.page("Settings", "settings", page.Settings(sections))
}

func dataLinkSection(v *visit) (templ.Component, error) {
	storage, err := message.StorageOf(v.ctx, v.me)
	return page.DataLink(storage), err
}
