package screen

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"parley/internal/auth/secret"
)

// minter makes credentials at run time, so that no literal here looks like a live one.
type minter struct{ *rand.Rand }

func (m minter) from(alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[m.IntN(len(alphabet))]
	}
	return string(text)
}

func (m minter) alnum(length int) string { return m.from(letters+digits, length) }
func (m minter) hex(length int) string   { return m.from(digits+"abcdef", length) }

func (m minter) webToken(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(claims)) + "." + m.alnum(43)
}

func keyBlock(kind, body string) string {
	return "-----BEGIN " + kind + " KEY-----\n" + body + "\n-----END " + kind + " KEY-----"
}

func (m minter) credentials() [][2]string {
	return [][2]string{
		{"AWS access key", "AK" + "IA" + m.from(uppers+"234567", 16)},
		{"GitHub token", "ghp" + "_" + m.alnum(36)},
		{"GitHub token", "github" + "_pat_" + m.alnum(22) + "_" + m.alnum(59)},
		{"GitLab token", "glpat" + "-" + m.alnum(20)},
		{"Slack token", "xox" + "b-" + m.from(digits, 12) + "-" + m.from(digits, 12) + "-" + m.alnum(24)},
		{"Stripe key", "sk" + "_live_" + m.alnum(99)},
		{"OpenAI key", "sk" + "-proj-" + m.alnum(120)},
		{"OpenAI key", "sk" + "-" + m.alnum(48)},
		{"Anthropic key", "sk" + "-ant-api03-" + m.alnum(93) + "AA"},
		{"Google API key", "AI" + "za" + m.alnum(35)},
		{"Google access token", "ya29" + "." + m.alnum(100)},
		{"SendGrid key", "SG" + "." + m.alnum(22) + "." + m.alnum(43)},
		{"npm token", "npm" + "_" + m.alnum(36)},
		{"PyPI token", "pypi" + "-AgE" + m.alnum(150)},
		{"JSON Web Token", m.webToken(`{"sub":"ada"}`)},
		{"private key", keyBlock("RSA PRIVATE", m.alnum(64))},
		{"private key", keyBlock("OPENSSH PRIVATE", base64.StdEncoding.EncodeToString([]byte("openssh-key-v1\x00\x00\x00\x00\x04none\x00\x00\x00\x04none\x00\x00\x00\x00\x00\x00\x00\x01\x00\x00\x00\x33")))},
		{"private key", fmt.Sprintf("%q", keyBlock("PRIVATE", "Proc-Type: 4,ENCRYPTED\r\n\r\n"+m.alnum(64)))},
		{"URL with a password", "postgres://app:" + m.alnum(12) + "@db.example.com/app"},
		{"URL with a password", "redis://:" + m.from(lowers, 9) + "@cache.example.com"},
		{"webhook address", "https://hooks.slack.com/services/T01/B02/" + m.alnum(24)},
		{"secret value", "aws_secret_access_key = " + m.alnum(20) + "/" + m.alnum(19)},
		{"secret value", `{"clientSecret": "` + m.hex(40) + `"}`},
		{"secret value", "export DEPLOY_KEY=" + m.hex(64)},
		{"secret value", "deploy --token " + m.alnum(32)},
		{"secret value", "https://example.com/a?api_key=" + m.hex(32) + "&b=1"},
		{"secret value", "the API key: " + m.alnum(32)},
		{"password", "The password is " + m.alnum(10) + "7a!3Q" + m.alnum(6)},
		{"authorization header", "Authorization: Bearer " + m.alnum(40)},
		{"authorization header", "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("deploy:"+m.alnum(20)))},
	}
}

func TestCredentialsAreFoundWhereverTheyStand(t *testing.T) {
	t.Parallel()
	for _, credential := range (minter{rand.New(rand.NewPCG(1, 2))}).credentials() {
		for _, place := range []string{"%s", "Use `%s`, thanks.", "-%s\r\n", `"a\n%s"`, "ключ：%s。", "\x1b[32m%s\x1b[0m", ordinaryMessage + "%s."} {
			if text := fmt.Sprintf(place, credential[1]); Credential(text) != credential[0] {
				t.Errorf("%q is %q, want %q", text, Credential(text), credential[0])
			}
		}
		if utf16 := strings.Join(strings.Split(credential[1], ""), "\x00"); Credential(utf16) != credential[0] {
			t.Errorf("%s is missed in UTF-16", credential[0])
		}
	}
}

func TestFewRandomCredentialsPassForWords(t *testing.T) {
	t.Parallel()
	m, missed, total := minter{rand.New(rand.NewPCG(3, 4))}, 0, 0
	for range 200 {
		for _, credential := range m.credentials() {
			if total++; Credential(credential[1]) == "" {
				missed++
			}
		}
	}
	t.Logf("missed %d of %d", missed, total)
	if missed*200 > total {
		t.Error("want under 0.5%")
	}
}

func TestParleySecretsAreCredentials(t *testing.T) {
	t.Parallel()
	for _, kind := range []secret.Kind{secret.Token, secret.Browser, secret.Invite, secret.Recovery, secret.EmailLink} {
		made := secret.New(kind)
		for _, text := range []string{made, strings.ToUpper(made), "https://parley.example/join/" + made, made[:20] + "\u200b" + made[20:]} {
			if !strings.HasPrefix(Credential(text), "Parley ") {
				t.Errorf("%q is %q", text, Credential(text))
			}
		}
		if got := Credential(secret.Prefix(made)); got != "" {
			t.Errorf("a prefix is %q", got)
		}
	}
}

func TestPlaceholdersAreNotCredentials(t *testing.T) {
	t.Parallel()
	m := minter{rand.New(rand.NewPCG(5, 6))}
	for _, text := range []string{
		"AK" + "IAIOSFODNN7EXAMPLE", "aws_secret_access_key = " + m.alnum(30) + "EXAMPLEKEY",
		"ghp" + "_" + strings.Repeat("x", 36), "ghp" + "_" + digits + lowers, "sk" + "-ant-api03-...",
		"xox" + "b-your-bot-token-goes-right-here", "glrt" + "-runner-for-the-staging-cluster", "task-" + m.alnum(48),
		m.webToken(`{"sub":"1234567890","name":"John Doe"}`),
		keyBlock("RSA PRIVATE", "...") + "\n" + m.alnum(64), keyBlock("PUBLIC", m.alnum(64)),
		"postgres://user:password@db.example.com", "postgres://app:${DB_PASSWORD}@db.example.com", "amqp://guest:guest@mq.example.com",
		"postgres://app:s3cretpw@localhost/app", "mysql://root:%s@db.example.com", "https://a:****@example.com",
		"API_KEY=your_api_key_goes_here", "token: ${{ secrets.GITHUB_TOKEN }}", "password = getPasswordFromKeychain(user)",
		"secret: my-app-database-credentials-v2", "apiKey = process.env.OPENAI_API_KEY", "accessToken := oauth2Config.AccessToken",
		"password: bcryptHashOfUserInput", "PWD=/home/ci/b7f3a9c1/work", "--- PASS: TestX509v3Sha256 (0.01s)",
		"next_page_token: " + m.alnum(32), "PUBLIC_KEY=" + m.hex(64), "commit " + m.hex(40), "cache key: " + m.hex(32),
		"Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("user:password")),
		"browser_" + "automationframeworkconfigurationmanager",
	} {
		if kind := Credential(text); kind != "" {
			t.Errorf("%q is %q", text, kind)
		}
	}
}
