package screen

import (
	"encoding/base64"
	"strings"
)

var (
	secretNames = listOf("password passwd passphrase pwd pass secret token key auth credential credentials bearer basic key_base")
	secretKeys  = listOf("api access secret private signing encryption master auth account license app client session admin service")
	// Tokens that page through results or guard a form open nothing.
	harmlessTokens = listOf("page next continuation pagination sync csrf xsrf idempotency cursor cancel resume")

	separatorByte = setOf(" \t\"'`:=>*\\]")
	valueByte     = setOf(letters + digits + "+/=_-.~")
	passwordByte  = allBut("\"'`,;()<>[]{}\\")

	placeholderWords = listOf(`example sample placeholder redacted changeme change_me change-me replace dummy your_ your-
		yourkey yourapi yourtoken yourpass yoursecret _here -here insert notreal fake_ fake- xxxxx *** ...`)
	// Stripe prints these test keys, after their prefix, throughout its documentation.
	publishedKeys = listOf("4ec39hqlyjwd bqokikjovbii")
)

// namedSecret looks for a value given to a secret-like name, and says how much of rest it read.
func namedSecret(before, name, rest string) (kind string, read int) {
	if !separatorByte[rest[0]] {
		return "", 0
	}
	noun := secretNames.ending(name)
	if noun == "" {
		return "", 0
	}
	read = separatorByte.span(rest)
	assigned := strings.ContainsAny(rest[:read], ":=") || strings.HasPrefix(name, "--")
	if startsWith(rest[read:], "is ") || startsWith(rest[read:], "is:") {
		read, assigned = read+2+separatorByte.span(rest[read+2:]), true
	}
	owner := strings.TrimRight(name[:len(name)-len(noun)], "_-")
	if noun == "key" && owner == "" { // "API key"
		owner = strings.TrimSuffix(before, " ")
		owner = owner[len(owner)-len(secretKeys.ending(owner)):]
	}
	kind, allowed, least := "secret value", valueByte, 16
	switch noun {
	case "bearer", "basic":
		kind, assigned = "authorization header", owner == ""
	case "password", "passwd", "passphrase", "pwd", "pass":
		assigned = assigned && name != "PASS" && !endsWith(name, "bypass") // test logs say "PASS: name"
		kind, allowed, least = "password", passwordByte, 10
	case "key":
		assigned = assigned && (owner == "" && startsWith(rest, " is") || secretKeys.ending(owner) != "" ||
			owner != "" && name == strings.ToUpper(name) && !publicKeys.within(owner))
	case "token":
		assigned = assigned && harmlessTokens.ending(owner) == ""
	}
	if !assigned {
		return "", 0
	}
	value := allowed.prefix(rest[read:])
	if len(value) < least {
		return "", 0
	}
	read += len(value)
	if strings.HasPrefix(rest[read:], "(") || variable(value) || !random(value) || placeholder(value) ||
		publishedKeys.within(value) || noun == "basic" && !basicPair(value) {
		return "", read
	}
	if strings.HasPrefix(value, "eyJ") && strings.Contains(value, ".") { // webToken judges these
		return "", read
	}
	return kind, read
}

var publicKeys = listOf("pub cache gpg idempotency site partition sort object")

// basicPair reports base64 of "user:password", other than the example in the HTTP specification.
func basicPair(value string) bool {
	pair, _ := base64.StdEncoding.DecodeString(value)
	user, password, ok := strings.Cut(string(pair), ":")
	return ok && user != "Aladdin" && !passwordWords.within(password) && !defaultPasswords.has(password)
}

// variable reports a reference to a value, in a shell, a template or a format string.
func variable(value string) bool {
	return strings.ContainsAny(value, "{}[]") || value[0] == '%' && !digit.at(value, 1) ||
		value[0] == '$' && tokenByte.span(value[1:]) == len(value)-1 || blankName.span(value) == len(value) ||
		value[0] == '/' && strings.Count(value, "/") > 2 || strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/")
}

// issued reports whether the body of a token could have come from its issuer.
func issued(body string) bool {
	return varied(body) && !placeholder(body) && publishedKeys.starting(body) == "" && !wordy(body)
}

// placeholder reports a telling word, or a row such as "000000" or "abcdefg".
func placeholder(value string) bool {
	value = value[:min(len(value), 100)]
	same, rising := 1, 1
	for i := 1; i < len(value); i++ {
		same, rising = same+1, rising+1
		if value[i] != value[i-1] || value[i] == 'A' { // base64 writes zeros as "AAAA"
			same = 1
		}
		if value[i] != value[i-1]+1 {
			rising = 1
		}
		if same >= 6 || rising >= 7 {
			return true
		}
	}
	return placeholderWords.within(value)
}

func varied(value string) bool {
	var seen charset
	distinct := 0
	for i := 0; i < len(value) && distinct < 7; i++ {
		if !seen[value[i]] {
			seen[value[i]] = true
			distinct++
		}
	}
	return distinct == 7
}

var lowerWords = setOf(lowers + "_-")

// wordy reports a name such as "runner-for-the-staging-cluster".
func wordy(body string) bool {
	return lowerWords.span(body) == len(body) && strings.ContainsAny(body, "_-")
}

// random tells a generated value from words and identifiers by how often it switches between lower
// case, upper case and digits: about two characters in five, against fewer than one in five.
func random(value string) bool {
	switches, numeric := 0, false
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		numeric = numeric || digit[b]
		if alnum[a] && alnum[b] && (digit[a] != digit[b] || a >= 'a' && b <= 'Z') {
			switches++
		}
	}
	if !numeric {
		return switches*10 >= len(value)*2+10 && varied(value)
	}
	return switches >= 3 && switches*5 >= len(value) && varied(value)
}
