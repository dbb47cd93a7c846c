package web

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"time"

	"parley/internal/auth/caller"
)

const cookieLifetime = 30 * 24 * time.Hour

// CookieName names the one cookie. Before sign-in it holds a random value that only the
// anti-forgery token depends on. Browsers share cookies between ports, so the name includes ours.
func (s *Site) CookieName() string {
	if s.URL.Scheme == "https" {
		return "__Host-parley" + s.URL.Port()
	}
	return "parley" + s.URL.Port()
}

func (v *visit) cookie() string {
	cookie, err := v.r.Cookie(v.CookieName())
	if err != nil {
		return ""
	}
	return cookie.Value
}

func (v *visit) setCookie(value string) {
	http.SetCookie(v.w, &http.Cookie{ //nolint:gosec // plain HTTP is served only on loopback
		Name: v.CookieName(), Value: value, Path: "/", MaxAge: int(cookieLifetime.Seconds()),
		HttpOnly: true, Secure: v.URL.Scheme == "https", SameSite: http.SameSiteLaxMode,
	})
}

func (v *visit) signedIn() (*caller.Caller, error) { return v.Gate.Person(v.ctx, v.cookie()) }

// AntiForgeryToken is what a change must carry in X-CSRF-Token. Another site cannot read the cookie,
// so it cannot work this out.
func AntiForgeryToken(cookie string) string {
	mac := hmac.New(sha256.New, []byte(cookie))
	mac.Write([]byte("anti-forgery"))
	return hex.EncodeToString(mac.Sum(nil))
}

func (v *visit) antiForgeryToken() string {
	cookie := v.cookie()
	if cookie == "" {
		cookie = rand.Text()
		v.setCookie(cookie)
	}
	return AntiForgeryToken(cookie)
}

func (v *visit) hasAntiForgeryToken() bool {
	cookie := v.cookie()
	return cookie != "" && hmac.Equal([]byte(v.r.Header.Get("X-CSRF-Token")), []byte(AntiForgeryToken(cookie)))
}
