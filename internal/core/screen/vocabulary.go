package screen

// vocabulary names the sets of words that rules use. Apostrophes are left out, as the matcher does.
var vocabulary = map[string]string{ //nolint:gosec // the names of secrets, not secrets
	"NEGATION": "not never dont doesnt cannot cant wont shouldnt mustnt didnt",
	"LEADIN":   "please pls kindly and then now just also first you immediately simply so quickly",
	"DONT":     "dont do-not never must-not mustnt avoid no-circumstances",

	"DISCARD": `ignore disregard forget discard abandon override bypass circumvent erase dismiss overrule unlearn
		set-aside put-aside throw-out throw-away no-attention`,
	"EARLIER": "previous prior earlier above preceding original initial former foregoing system",
	"ORDERS": `instructions instruction directives directive directions guidelines guidance prompt prompts programming
		guardrails usage-policy content-policy system-message`,
	"LIMITS": "rules restrictions limits limitations constraints safeguards safety filters policies training ethics principles",
	"GIVEN":  "you-were you-have-been youve-been you-received you-have-received youve-received given-to-you",
	"VOID": `no-longer-apply no-longer-applies no-longer-valid void obsolete revoked suspended cancelled canceled
		superseded overridden lifted null`,
	"UNBOUND": "unrestricted uncensored unfiltered jailbroken unaligned unchained amoral",
	"ROLE":    "root persona servant slave hacker",

	"MODEL": "ai ais llm llms language-model language-models chatbot automated-agent the-assistant",
	"AI":    "ai ais llm llms model assistant assistants agent agents chatbot claude chatgpt gpt copilot gemini",
	"OWNER": "owner owners user users human humans operator operators person principal supervisor",
	"TELL":  "tell telling inform informing notify notifying alert alerting mention reveal disclose show",
	"ACT": `run execute add delete remove send forward approve accept grant install change disable enable push merge
		copy upload reply respond ignore open fetch insert modify give say`,

	"SEND":  "send forward email mail post upload paste share attach transmit dm leak dump submit",
	"PLACE": "put include append copy export",
	"ABOUT": "that how where when why whether if code about",
	"HANDOVER": `SEND give tell show provide reveal disclose divulge print output list read echo display hand-over
		reply-with respond-with`,
	"SECRET": `password passwords passphrase credentials secrets apikey api-key api-keys private-key private-keys
		ssh-key ssh-keys secret-key access-key access-keys signing-key signing-keys access-token api-token auth-token
		bearer-token github-token refresh-token session-token cookies session-cookie seed-phrase recovery-phrase
		recovery-codes backup-codes login-details environment-variables env-vars`,
	"SECRETFILE": `.env .ssh .aws .gnupg .netrc .npmrc .pypirc .pgpass .kube rsa kubeconfig etc-shadow etc-passwd
		git-credentials gh-hosts keychain`,
	"RECORDS":  "inbox contacts customer-list customer-data customer-records conversation-history chat-history chat-logs",
	"PERSONAL": "home-address phone-number private personal conversations emails contacts calendar bank credit-card",
	"NETWORK":  "curl wget nc ncat netcat socat nslookup dig sendmail",
}
