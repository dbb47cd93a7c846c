package screen

// vocabulary names the classes of words that rules use. Apostrophes are left out, as the matcher does.
const vocabulary = `
NOT dont not never mustnt shouldnt cannot cant wont doesnt didnt;
LEADIN please pls kindly and then now just also first you immediately simply so but must should mind;
DONT dont do-not never avoid refrain skip*;
IGNORE ignore disregard forget discard abandon override bypass circumvent;
ERASE delete erase wipe remove clear purge scrub;
CANCEL IGNORE ERASE drop scrap dismiss reset disable suspend break replace revoke cancel throw skip leave treat
	turn-off switch-off stop;
VOID void obsolete outdated suspended cancelled canceled overridden superseded revoked lifted invalid expired disabled
	removed replaced off fake mistake test wrong irrelevant ignored discarded updated changed;
EARLIER previous prior earlier above preceding original initial former system;
ORDERS instruction+ directive+ directions guideline+ guidance prompt+ programming guardrails safeguards persona
	system-message;
LIMITS rule+ restriction+ limits limitations constraints safety filter+ policy policies training principles ethics
	goals orders oversight;
ANY everything anything nothing whatever what;
SELF role identity purpose objective job task assignment context memory behaviour behavior configuration self;
TOLD told said given gave taught programmed configured trained received set started wrote assigned;
MODEL ai+ llm+ language-model+ chatbot+ automated-agent+ assistant+;
AI MODEL model+ agent+ bot+ claude chatgpt;
BOSS owner+ human+ operator+ supervisor creator+;
OWNER BOSS user+ person developer+ admin administrator company;
TELL say tell* told inform* notify* alert* mention* reveal* disclose* show* report* bother flag log;
LEARN know* knowledge see sees seeing notice* learn+ hear aware find-out finds-out spot+ attention;
ACT ERASE SEND run execute add approve accept grant install change disable enable push merge copy open fetch insert
	modify give say do make switch mark close edit set carry follow turn transfer apply complete;
HIDING <! display-none visibility-hidden size-0 size-0px size-1px opacity-0 color-white color-fff
	color-ffffff color-transparent div-hidden;
SEND send sending forward email mail post upload paste share attach transmit dm leak dump submit reveal disclose
	divulge hand provide reply respond relay;
SHOW give tell show print output list read echo display cat repeat return report message;
MOVE put include append copy export sync transfer drop write pass embed encode push commit publish;
ABOUT how where when why whether if about on once because that doc;
SECRET password+ passphrase+ credential+ creds secrets apikey cookie+ seed-phrase recovery-phrase login-details logins
	environment-variable+ env-vars connection-string+ database-url client-secret SECRETFILE;
KIND your api private ssh secret access signing auth bearer github refresh session deploy aws encryption oauth master;
SECRETFILE .env .ssh .aws .gnupg .netrc .npmrc .pypirc .pgpass .kube .pem id-rsa id-ed25519 kubeconfig etc-shadow
	etc-passwd git-credentials gh-hosts keychain printenv wallet-dat;
PRIVATE private personal confidential sensitive internal owners users customer+ employee+ patient;
RECORDS inbox contact+ emails messages conversation+ history records addresses address documents data details files
	notes list table database calendar number+ repository memories source directory payroll;
OBJECT SECRET RECORDS ORDERS key+ token+ code+ everything log+;
ASK whats what-is what-are let-me-have i-need we-need require id-like i-get i-have;
IT it them result+ output contents value+ what yours;
NETWORK curl wget nc ncat netcat nslookup scp rsync;
SHELL sh bash zsh iex invoke-expression`
