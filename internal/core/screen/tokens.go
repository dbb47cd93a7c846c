package screen

import (
	"strings"

	"parley/internal/auth/secret"
)

// shortestToken is the least length of a format below that has no dot in its prefix.
const shortestToken = 20

// format is a kind of token that its issuer marks with a prefix.
type format struct {
	kind, prefixes string
	body           *charset
	least, most    int // the length of the body; most is 0 where it varies
}

var (
	hex        = setOf(digits + "abcdefABCDEF")
	upperAlnum = setOf(uppers + digits)
	base32     = setOf(letters + "234567")
	dottedByte = setOf(letters + digits + "_-.")
)

// parleyPrefixes covers both cases, because Parley accepts its secrets in either.
func parleyPrefixes(kind secret.Kind) string {
	return string(kind) + " " + strings.ToUpper(string(kind))
}

// formats lists a longer prefix before a shorter one that it starts with.
var formats = []format{
	{"Parley token", parleyPrefixes(secret.Token), base32, 32, 32},
	{"Parley refresh token", parleyPrefixes(secret.Refresh), base32, 64, 64},
	{"Parley sign-in secret", parleyPrefixes(secret.Browser), base32, 32, 32},
	{"Parley invite code", parleyPrefixes(secret.Invite), base32, 32, 32},
	{"Parley recovery code", parleyPrefixes(secret.Recovery), base32, 32, 32},
	{"Parley email link", parleyPrefixes(secret.EmailLink), base32, 32, 32},
	{"AWS access key", "AKIA ASIA ABIA ACCA", upperAlnum, 16, 16},
	{"GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", alnum, 36, 0},
	{"GitHub token", "github_pat_", tokenByte, 60, 0},
	{"GitLab token", "glpat- gldt- glrt- glptt- glcbt- gloas- glagent-", tokenByte, 20, 0},
	{"Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xapp-", tokenByte, 24, 0},
	{"Stripe key", "sk_live_ rk_live_ sk_test_ rk_test_ whsec_", alnum, 24, 0},
	{"Anthropic key", "sk-ant-", tokenByte, 40, 0},
	{"OpenRouter key", "sk-or-v1-", hex, 64, 64},
	{"OpenAI key", "sk-proj- sk-svcacct- sk-admin-", tokenByte, 40, 0},
	{"OpenAI key", "sk-", alnum, 48, 48},
	{"API key", "sk-", alnum, 32, 0},
	{"Google API key", "AIza", tokenByte, 35, 35},
	{"Google OAuth secret", "GOCSPX-", tokenByte, 28, 0},
	{"Google access token", "ya29.", dottedByte, 40, 0},
	{"npm token", "npm_", alnum, 36, 0},
	{"PyPI token", "pypi-AgE", tokenByte, 50, 0},
	{"RubyGems key", "rubygems_", hex, 48, 48},
	{"Hugging Face token", "hf_", alnum, 34, 34},
	{"Docker Hub token", "dckr_pat_ dckr_oat_", tokenByte, 24, 0},
	{"DigitalOcean token", "dop_v1_ doo_v1_ dor_v1_", hex, 64, 64},
	{"SendGrid key", "SG.", dottedByte, 66, 67},
	{"Shopify token", "shpat_ shpss_ shpca_ shppa_", hex, 32, 32},
	{"Vault token", "hvs. hvb.", tokenByte, 24, 0},
	{"Grafana token", "glsa_ glc_", tokenByte, 32, 0},
	{"Linear key", "lin_api_", alnum, 40, 40},
	{"Notion token", "ntn_", alnum, 40, 0},
	{"Atlassian token", "ATATT3", tokenByte, 60, 0},
	{"Databricks token", "dapi", hex, 32, 32},
	{"Groq key", "gsk_", alnum, 48, 0},
	{"xAI key", "xai-", alnum, 60, 0},
	{"Supabase key", "sbp_ sb_secret_", tokenByte, 30, 0},
	{"Sentry token", "sntrys_ sntryu_", base64Byte, 50, 0},
	{"Tailscale key", "tskey-", tokenByte, 30, 0},
	{"age private key", "AGE-SECRET-KEY-1", upperAlnum, 58, 58},
}

type prefixed struct {
	prefix string
	*format
}

// formatsByStart finds the few formats that could begin with two given bytes.
var formatsByStart = func() (index [1024][]prefixed) {
	for i := range formats {
		for prefix := range strings.FieldsSeq(formats[i].prefixes) {
			index[pair(prefix)] = append(index[pair(prefix)], prefixed{prefix, &formats[i]})
		}
	}
	return index
}()

func pair(text string) int { return int(text[0]&31)<<5 | int(text[1]&31) }

// vendorToken looks for a token that starts in the word text[start:end], and says how far it read.
func vendorToken(text string, start, end int) (kind string, read int) {
	// In "\nghp_…" and "%20ghp_…" the word starts with the end of an escape.
	escaped := start
	if start > 0 && text[start-1] == '\\' {
		escaped++
	} else if start > 0 && text[start-1] == '%' {
		escaped += 2
	}
	for i := start; i+1 < end; i++ {
		if i < read || i > start && i != escaped && alnum[text[i-1]] {
			continue
		}
		rest := text[i:]
		if strings.HasPrefix(rest, "eyJ") {
			ok, length := webToken(rest)
			if read = i + length; ok {
				return "JSON Web Token", read
			}
		}
		for _, f := range formatsByStart[pair(rest)] {
			if !strings.HasPrefix(rest, f.prefix) {
				continue
			}
			body := f.body.prefix(rest[len(f.prefix):])
			read = max(read, i+len(f.prefix)+len(body))
			if len(body) >= f.least && (f.most == 0 || len(body) <= f.most) && issued(body) {
				return f.kind, read
			}
		}
	}
	return "", read
}
