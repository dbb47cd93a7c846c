package screen

import (
	"encoding/base64"
	"strings"
)

var tokenByte = setOf(letters + digits + "_-")

// undisguised leaves out the controls, and the bytes that start wide letters and most invisible
// characters. Text in another script thus needs no folding to be searched for credentials.
var undisguised = func() *charset {
	set := *allBut("\x7F\xC2\xE2\xEF\xF0\xF3")
	for c := range set {
		set[c] = set[c] || space[c]
	}
	return &set
}()

// Credential names the first recognisable credential in text, such as "GitHub token", or returns "".
// Placeholders and the examples in vendors' documentation do not count.
func Credential(text string) (kind string) {
	if rest := text[plainPrefix(text):]; undisguised.span(rest) < len(rest) {
		text = fold(text)
	}
	// Each check says how far it read, and is not tried again before there. That keeps the scan linear.
	var formatsFrom, valuesFrom int
	for i := 0; i < len(text); {
		if !tokenByte[text[i]] {
			i++
			continue
		}
		start := i
		i += tokenByte.span(text[i:])
		word, rest := text[start:i], text[i:]
		if len(word) < 2 {
			continue
		}
		if start >= formatsFrom && (len(word) >= shortestToken || strings.HasPrefix(rest, ".")) {
			if kind, formatsFrom = vendorToken(text, start, i); kind != "" {
				return kind
			}
		}
		if rest == "" {
			break
		}
		switch {
		case strings.HasPrefix(rest, "://"):
			kind = addressSecret(rest[3:])
		case word == "PRIVATE" && privateKey(text[:start], rest), word == "Private-Lines" && keyMaterial(strings.TrimLeft(rest, ": "+digits)):
			kind = "private key"
		case start >= valuesFrom && len(word) > 2:
			var read int
			kind, read = namedSecret(text[:start], word, rest)
			valuesFrom = i + read
		}
		if kind != "" {
			return kind
		}
	}
	return ""
}

var (
	base64Byte   = setOf(letters + digits + "+/=")
	userInfoByte = allBut("/?#\"'`<>")
)

// privateKey reports a PEM or PGP header, split at "PRIVATE", that has a key after it.
func privateKey(before, rest string) bool {
	if !strings.HasPrefix(rest, " KEY") || !strings.Contains(before[max(0, len(before)-24):], "BEGIN ") {
		return false
	}
	return keyMaterial(rest)
}

// keyMaterial looks past any headers, quoting and indentation for a first line of base64.
func keyMaterial(text string) bool {
	text = text[:min(len(text), 300)]
	for i := 0; i < len(text) && !strings.HasPrefix(text[i:], "END ") && !strings.HasPrefix(text[i:], "PRIVATE"); i++ {
		line := base64Byte.prefix(text[i:])
		if len(line) >= 40 {
			return !placeholderWords.within(line) && varied(line)
		}
		i += len(line)
	}
	return false
}

var webhooks = listOf("hooks.slack.com/services/ hooks.slack.com/workflows/ discord.com/api/webhooks/ discordapp.com/api/webhooks/")

var (
	pathByte         = setOf(letters + digits + "_-/")
	defaultPasswords = listOf("pass pwd pw postgres mysql root admin guest user test foo bar baz redis token dev hunter2 1234 12345")
	passwordWords    = listOf("ssword passw secret")
)

// addressSecret looks at a URL, past its scheme, for a password or for a webhook whose path is one.
func addressSecret(rest string) string {
	if hook := webhooks.starting(rest); hook != "" {
		path := pathByte.prefix(rest[len(hook):])
		if key := path[strings.LastIndexByte(path, '/')+1:]; len(key) >= 20 && issued(key) {
			return "webhook address"
		}
	}
	authority := userInfoByte.prefix(rest)
	at := strings.LastIndexByte(authority, '@')
	if at < 0 {
		return ""
	}
	user, password, _ := strings.Cut(authority[:at], ":")
	if len(password) < 4 || password == user || defaultPasswords.has(password) || placeholder(password) || variable(password) ||
		passwordWords.within(password) && !strings.ContainsAny(password, digits) {
		return ""
	}
	// A short password for a server on the sender's own machine is a development default.
	if judgeHost(hostOf(authorityByte.prefix(authority[at+1:]))) == local && !random(password) {
		return ""
	}
	return "URL with a password"
}

// webToken reports a signed JSON Web Token at the start of text, and how far it read.
func webToken(text string) (ok bool, read int) {
	var parts [3]string
	for i := range parts {
		parts[i] = tokenByte.prefix(text[read:])
		if read += len(parts[i]); i < 2 {
			if !strings.HasPrefix(text[read:], ".") {
				return false, read
			}
			read++
		}
	}
	if !strings.HasPrefix(parts[1], "ey") || len(parts[2]) < 32 || !issued(parts[2]) {
		return false, read
	}
	// The sample token that most documentation copies is for subject 1234567890.
	claims, _ := base64.RawURLEncoding.DecodeString(parts[1][:min(len(parts[1]), 28)])
	return !strings.HasPrefix(string(claims), `{"sub":"1234567890"`), read
}
