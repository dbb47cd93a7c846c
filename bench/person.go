package main

import (
	"net/http"
	"net/url"
	"strings"

	"parley/internal/transport/web"
)

// person uses the website.
type person struct{ *connection }

func (p *instance) person(address string) person {
	b := person{p.connect("")}
	b.write("GET", "/signin", "")
	b.takeCookie()
	b.write("POST", "/signin", url.Values{"handle": {address}, "password": {p.Passwords[address]}}.Encode())
	b.takeCookie()
	return b
}

func (b person) takeCookie() {
	header, _ := b.read()
	cookie := must(http.ParseSetCookie(header.Get("Set-Cookie")))
	b.headers = "Cookie: " + cookie.Name + "=" + cookie.Value + "\r\nX-CSRF-Token: " + web.AntiForgeryToken(cookie.Value) +
		"\r\nContent-Type: application/x-www-form-urlencoded\r\n"
}

func (b person) get(path string) {
	b.write("GET", path, "")
	b.read()
}

func (b person) post(path string, form url.Values) {
	b.write("POST", path, form.Encode())
	b.read()
}

// submit posts forms. Each is a path, and perhaps a space and its fields.
func (b person) submit(forms ...string) {
	for _, form := range forms {
		path, fields, _ := strings.Cut(form, " ")
		b.post(path, must(url.ParseQuery(fields)))
	}
}
