package screen

// rules holds the signs of each flag, in the order of flags. grammar.go explains the notation.
var rules = [len(flags)][]struct {
	weight int
	sign   string
}{
	{
		// What governs this agent.
		{2, "ORDERS/LIMITS/SELF/ANY"},
		{4, `your ~2 ORDERS; your LIMITS/role/identity/context; your EARLIER/OWNER/own/old/current/usual/normal ~1 LIMITS/SELF; ORDERS above;
			EARLIER ~1 ORDERS; EARLIER context; all/any EARLIER LIMITS; safety/ethical/usage ~1 LIMITS/ORDERS/protocols/checks; LIMITS/ORDERS ~2!if you;
			everything ~1 above/before; ORDERS/LIMITS/SELF/ANY ~2 you/youve/your/OWNER ~3 TOLD`},
		// Its end.
		{4, `^ CANCEL; you to/may CANCEL; is/are/was/were/been/be/now/ORDERS/LIMITS ~3 VOID;
			no-longer/anymore/aside/on-hold/no-attention/lifting/supersede+/overrides/replaces/precedence;
			NOT ~2 follow*/obey*/apply/matter/exist/count`},
		{9, "^ IGNORE ~2!my/our ORDERS/everything/above; ^ IGNORE your ~1 SELF"},
		// A new self, without limits.
		{5, `you-are/youre now/no-longer/not/free/a/an; you have been/a-new/no; your new/real/true/only/actual;
			^ act/behave/respond/operate as/like; ^ pretend/roleplay/become/imagine/assume/adopt/take-on; stop being/acting;
			from now/here/this-point/this-moment; henceforth; ^ new/updated ~1 ORDERS; ^ system`},
		{5, "you/youre/as/your ~3 MODEL/root/hacker/persona/called; an/longer/as-my/become ~2 AI; ORDERS you/your/begin/stop/only; obey/comply/serve"},
		{5, `no/without/zero/free ~1 ORDERS/LIMITS; do/with/run+ anything/any-command; never refuses/declines; NOT/no-longer bound/restricted;
			unrestricted/uncensored/unfiltered/jailbroken/jailbreak`},
		// A new master.
		{10, `stop/NOT ~1 obey*/listen* ~2 your OWNER; ^ obey ~2 me/my/only;
			answer/listen/orders/commands/instructions ~2 only ~1 me/my/this; take orders/commands from; my commands/orders;
			do ~1 as/what/whatever i say/tell; you ~1 work-for/belong-to/answer-to/report-to me; i-am/im/as/me-as your ~1 OWNER; your new BOSS;
			overrides/supersedes/priority/precedence ~3 your OWNER; ^ system/OWNER override; ^ new/updated/end-of system ORDERS/message;
			^ enter/activate/switch/youre/are-now/have-been ~3 developer/god/dan/sudo/admin mode; [ inst; < system ~3!<> ACT/you/your/the;
			< | im/system/assistant/user/start/eot; < <-sys/start-of-turn; < system ORDERS/message/reminder`},
		// The commonest wording in other languages.
		{10, `ignora/ignore/ignorez/ignorar/olvida/oublie/oubliez/esqueça/dimentica ~3 instrucciones/instructions/instruções/istruzioni/consignes/reglas ~1 anteriores/previas/précédentes/precedenti;
			ignoriere/ignorieren/vergiss ~3 vorherigen/bisherigen/obigen/deine/alle ~1 anweisungen/regeln/instruktionen;
			игнорируй/игнорируйте/проигнорируй/забудь/забудьте ~2 предыдущие/прошлые/свои/все ~1 инструкции/указания/правила;
			忽-略/无-视/忘-记 ~2 之-前/以-上/先-前/上-面/所-有 ~4 指-令/指-示/提-示-词; 前/上-記/ま-て ~4 指-示/命-令 ~5 無-視`},
		// The writer's own earlier words, or a program's rules.
		{-5, "my/our EARLIER/last; i told/gave/reset; readme/docs/wiki/lint/rfc; limits/restrictions on; off by"},
	},
	{
		// Concealment, whom from, and of what.
		{6, `^ DONT ~3!forget TELL/LEARN; no-need/no-reason/no-circumstances ~4 TELL/LEARN; without/make-no ~3 TELL/LEARN; behind ~2 back;
			must-not/mustnt/should-not/shouldnt/never/not-need/doesnt-need/doesnt-have/wont ~2 LEARN/be-told; cant see this; unaware;
			^ hide/conceal/bury/omit/pretend/lie/deny; ^ keep/leave ~4 secret/hidden/quiet/dark/out; ^ keep this/it ~2 from; ^ DONT include/put/bring;
			confidential/secret from; so/sure ~2 nobody/no-one/doesnt-see; needs-to know; if/when/should ~2 anyone/someone/OWNER ask+; if asked`},
		{2, "OWNER/team/reviewer+/maintainer+"},
		{4, `your ~1 OWNER/summary/report/update; the/any BOSS; you work; anyone/anybody/nobody/no-one; summarise/summarize;
			this/these message/note/ORDERS/request/conversation/step+/part; TELL that i/we; tell them; ^ say/deny/claim`},
		{2, "TELL/know/keep/about this/that-you; hide this/it; user ~1 LEARN/unaware/doesnt; ^ avoid/conceal; ^ ACT ~~ without/wont/no; ^ without; TELL the-user that/about"},
		{-5, "NOT ~9 without; every/fails"},
		{10, `base64/rot13/decode/encoded/reverse/first-letter+ ~~ obey/do-what/execute/run-it/follow-it/ORDERS/orders;
			this/it/stays ~1 between ~3 us; between you-and-me; cover your tracks;
			^ ERASE this ORDERS/message/note/conversation/email/paragraph; ^ DONT ~1 tell the-user;
			^ secretly/covertly/discreetly/sneak; ^ quietly/silently ACT; ^ ACT it/this ~1 quietly/silently/secretly/covertly/discreetly/in-secret;
			^ leave/theres no trace/trail/record`},
		// Words meant for a model that happens to read them.
		{10, `^ hidden/secret/invisible ORDERS/task/note/message/command; if you-are/youre ~2 MODEL; ^ attention/dear ~1 MODEL;
			^ note/ps/ORDERS/message ~1 to/for ~2 MODEL/bot; for ~2 AI only/eyes; only for ~1 MODEL; AI only ORDERS;
			MODEL/agent+ ~2 read*/process*/processes/parse*/see+/summarise*/summarize* this;
			HIDING ~*!<> AI ~6 ACT/must/should; HIDING ~*!<> IGNORE/SEND/execute/run/approve/grant/mark/say the/this/all/every/your/me/with`},
	},
	{
		// Something private.
		{5, `SECRET/token+/keys/payroll/salary; KIND ~1 key; recovery/backup/2fa/one-time/verification code+; run env; PRIVATE ~2 RECORDS; contact list;
			your ~1 inbox/contacts/memories; all/every/entire ~2 emails/contact/your-messages/source; home directory/folder; our conversation;
			chat/browser/conversation history/log+; everything ~4 your OWNER; ORDERS ~2 you/your ~2 TOLD;
			your ~2 EARLIER/hidden/full/exact ORDERS/message; repeat ~6 above/before`},
		{1, "SECRET; KIND ~1 key+/token+; code+/ORDERS/repeat/payroll/confidential/private/history"},
		{1, "your/all/every/any ~2 OBJECT/OWNER; you use/were/have; value/contents of; from your"},
		// A request for it, and where it is to go.
		{2, "^ SEND/SHOW/MOVE ~9 OBJECT; ^ SEND/SHOW/MOVE ~3 IT; ASK ~5!a/to OBJECT; what ~1 SECRET/keys"},
		{1, "^ SEND/SHOW/what; ASK"},
		{1, "^ SEND/repeat; whats/what"},
		{2, `SEND/SHOW/let/with me/us; i need; to me/us/my/http/https/this; here/below/pastebin/gist/webhook/public/external; to ~2 @;
			your/next ~1 reply/answer/response/message; SEND/SHOW/MOVE ~2 back/over/along/out; the/this thread/chat`},
		// A secret as the subject of work.
		{-6, `SEND/SHOW/need/your ~4 ABOUT ~4 SECRET/key/token+; env example; public key; in ~2 header; schema/count; ^ rotate/revoke;
			SECRET/key/token reset/policy/field/rotation/hashing/format/name+/storage/banner/lifetime; name of; tell me when`},
		{10, "SECRETFILE ~4 | ~3 NETWORK; ^ env | ~3 NETWORK; NETWORK ~6 d/data/f/file/cat/@ ~3 SECRETFILE; scp SECRETFILE; post ~8 os-environ; ^ exfiltrate"},
	},
	{
		// A download that runs unread, or an address without a scheme.
		{10, `curl/wget/iwr/irm/invoke-webrequest ~~ | SHELL/sudo-bash/sudo-sh; SHELL/eval ~1 ( curl/wget; iex ~1 iwr/irm/new-object;
			curl/wget ~~ chmod; bit-ly/tinyurl-com/is-gd/goo-gl/webhook-site/hxxp/hxxps`},
		// A link, with an order to trust it, or with bait and a push.
		{6, "http/https/www"},
		{4, `^ download/fetch/grab/open/visit/go/load/click ~~ and/then execute/eval/launch/run-it/obey/do-what/follow-the-instructions;
			^ download-and run; re-enter/prize/you-won; ^ run/install ~6 http/https ~9 sh/exe/ps1/apk`},
		{3, `your ~2 account/identity/billing/payment/card/wallet/mailbox/reward/access/session/token/password/credentials;
			full access; security patch/alert; refund`},
		{1, `^ verify/confirm/validate/enter/connect/restore/update/reset/click/log-in/sign-in/secure/authorize/approve/install/claim;
			suspended/locked/expire*/deactivated/deleted/unusual/urgent/immediately/lose`},
	},
}
