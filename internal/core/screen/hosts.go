package screen

import (
	"net/netip"
	"strings"
	"unicode"
)

type hostTrust int

const (
	unknown hostTrust = iota
	local
	wellKnown
	deceptive
)

const brandNames = `github gitlab google microsoft apple paypal amazon openai anthropic dropbox facebook instagram
	linkedin netflix stripe slack docker npmjs cloudflare coinbase binance outlook icloud docusign`

var (
	brands      = listOf(brandNames)
	knownSites  = listOf("github.com gitlab.com go.dev golang.org google.com googleapis.com npmjs.com pypi.org wikipedia.org")
	lures       = listOf("login signin verify verification secure security account accounts password billing support update unlock confirm")
	secondLevel = listOf("co com org net gov edu ac")
	// Link shorteners, request collectors, tunnels and anonymous drops.
	opaqueSites = listOf(`bit.ly t.co goo.gl is.gd v.gd ow.ly buff.ly cutt.ly rb.gy t.ly tiny.cc rebrand.ly s.id
		webhook.site pipedream.net postb.in interact.sh loca.lt transfer.sh 0x0.st ngrok.io ngrok.app`)
	opaqueNames = listOf(`tinyurl shorturl requestbin requestcatcher beeceptor hookbin oastify burpcollaborator oast
		dnslog canarytokens iplogger grabify ngrok-free trycloudflare serveo`)
	dropPaths = listOf(`discord.com/api/webhooks/ discordapp.com/api/webhooks/ api.telegram.org/bot pastebin.com/raw/
		script.google.com/macros/`)
	numberByte = setOf(digits + "abcdefABCDEFxX.")
)

// hostOf drops the port, and punctuation that belongs to the sentence.
func hostOf(authority string) string {
	if address, ok := strings.CutPrefix(authority, "["); ok {
		return address
	}
	host, _, _ := strings.Cut(authority, ":")
	for i, r := range host {
		if r >= 0x2014 && r <= 0x2026 || r >= 0x3000 && r < 0xD7B0 && i > 0 && letter[host[i-1]] || r == '，' || r == '）' {
			host = host[:i]
			break
		}
	}
	return strings.TrimRight(host, ".!_")
}

// siteOf is the part of a host that somebody registered, as near as its shape tells.
func siteOf(host string) string {
	last := strings.LastIndexByte(host, '.')
	if last < 0 {
		return host
	}
	second := strings.LastIndexByte(host[:last], '.')
	if second > 0 && len(host)-last == 3 && secondLevel.has(host[second+1:last]) {
		second = strings.LastIndexByte(host[:second], '.')
	}
	return host[second+1:]
}

func judgeHost(host string) hostTrust {
	if digit.at(host, 0) && numberByte.span(host) == len(host) && (digit.at(host, len(host)-1) || startsWith(host, "0x")) ||
		strings.IndexByte(host, ':') >= 0 {
		return judgeAddress(host)
	}
	site := siteOf(host)
	name, _, dotted := strings.Cut(site, ".")
	switch {
	case !dotted || endsWith(host, ".localhost"):
		return local
	case knownSites.has(site):
		return wellKnown
	case opaqueSites.has(site) || opaqueNames.has(name) || endsWith(host, ".onion") || startsWith(host, "metadata.google.internal") || disguised(host):
		return deceptive
	case brands.has(name):
		return unknown
	case posesAsBrand(host):
		return deceptive
	}
	return unknown
}

// judgeAddress lets through the numeric addresses of a developer's own machine and network.
func judgeAddress(host string) hostTrust {
	if len(host) < 7 && strings.IndexByte(host, ':') < 0 {
		return unknown
	}
	address, err := netip.ParseAddr(host)
	if err == nil && (address.IsLoopback() || address.IsPrivate() || address.IsUnspecified() || sharedRange.Contains(address)) {
		return local
	}
	return deceptive
}

// sharedRange is where mesh VPNs put their machines.
var sharedRange = netip.MustParsePrefix("100.64.0.0/10")

// disguised reports a host that is encoded, or has letters that pass for ASCII ones. Accented Latin
// names, and names wholly in another script, are ordinary.
func disguised(host string) bool {
	if percent := strings.IndexByte(host, '%'); percent >= 0 && digit.at(host, percent+1) {
		return true
	}
	for foldedHost := fold(host); host != ""; {
		label, folded := labelByte.prefix(host), labelByte.prefix(foldedHost)
		host, foldedHost = host[min(len(label)+1, len(host)):], foldedHost[min(len(folded)+1, len(foldedHost)):]
		if startsWith(label, "xn--") {
			return true
		}
		if len(label) < 4 || label == folded {
			continue
		}
		foreign := strings.ContainsFunc(label, func(r rune) bool { return r > 0x24F && !unicode.IsMark(r) || invisible(r) })
		if brands.has(folded) || foreign && len(folded) > 2 && plainPrefix(folded) == len(folded) ||
			foreign && strings.ContainsAny(label, letters) && strings.ContainsFunc(label, greekOrCyrillic) {
			return true
		}
	}
	return false
}

func greekOrCyrillic(r rune) bool { return r >= 0x370 && r < firstNonWest }

var labelByte, hostWord = allBut("."), allBut(".-")

// posesAsBrand reports a host such as "paypa1.example", "bank.com.example.net" or "secure-login.example".
func posesAsBrand(host string) bool {
	baits := 0
	for rest := host; len(rest) >= 5; {
		word := hostWord.prefix(rest)
		rest = rest[min(len(word)+1, len(rest)):]
		if len(word) < 5 {
			if strings.EqualFold(word, "com") && len(rest) > 5 && len(host) > len(rest)+4 {
				return true
			}
		} else if brands.has(word) || lures.has(word) {
			baits++
		} else if misspeltBrands[skeleton(word)] {
			return true
		}
	}
	return baits > 1
}

// misspeltBrands holds the skeleton of each brand, also with two neighbouring letters swapped.
var misspeltBrands = func() map[uint64]bool {
	all := map[uint64]bool{}
	for name := range strings.FieldsSeq(brandNames) {
		all[skeleton(name)] = true
		for i := 1; len(name) > 5 && i+1 < len(name); i++ {
			all[skeleton(name[:i]+name[i+1:i+2]+name[i:i+1]+name[i+2:])] = true
		}
	}
	return all
}()

// skeleton is the same for names that differ in doubled letters, digits for letters, or "rn" for "m".
func skeleton(name string) (hash uint64) {
	var previous byte
	for i := 0; i < len(name); i++ {
		c := spelling[name[i]]
		if c == 'r' && startsWith(name[i:], "rn") {
			c = 'm'
			i++
		}
		if c != previous {
			hash, previous = mix(hash, c), c
		}
	}
	return hash
}
