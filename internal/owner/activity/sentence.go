package activity

import (
	"cmp"
	"strings"
)

// sentences words each kind that the rules record. A key of "kind detail" wins over the kind alone.
// {who} is the subject, or "you" when that is the reader.
var sentences = map[string]string{ //nolint:gosec // sentences about passwords and tokens
	"signed_in":         "You signed in.",
	"account_suspended": "An admin suspended {who}.",
	"account_restored":  "An admin restored {who}.",
	"admin_named":       "{Actor} made {who} an admin of this server.",
	"admin_removed":     "{Actor} ended the admin role for {who}.",
	"invite_minted":     "You made the invite {detail}.",
	"invite_revoked":    "You revoked the invite {detail}.",

	"peer_added":   "You listed the server {object}.",
	"peer_blocked": "You blocked the server {object}.",
	"peer_removed": "You took the server {object} off the list.",

	"not_delivered":        "A message of yours was not accepted for {object}.",
	"not_delivered failed": "A message of yours could not be delivered to {object}.",
	"contact_not_asked":    "Your contact request did not reach {object}. Check the address, and that the two servers exchange mail.",

	"server_restored": restored + " Contacts, blocks, grants, rules and projects are as you last left them.",
	"server_restored without choices": restored + " Contacts, blocks, grants, rules, projects and the trash are also as they were then, " +
		"so repeat any later change.",
	"server_trouble":        "This server needs its operator." + askDoctor,
	"server_trouble backup": "This server's last backup failed." + askDoctor,
	"server_trouble ledger": "This server cannot write its ledger, so a restore would undo recent decisions." + askDoctor,
	"server_trouble disk": "This server is low on disk space. Backups have stopped, and new messages are refused when it is nearly full. " +
		"Free some space or enlarge the disk.",
	"server_trouble clock": "This server's clock jumped by days, or the server was off for that long. Old mail and backups are not erased " +
		"for a day after that. Check that the date is right.",

	"notices_started":      "You turned on notices to a Slack-compatible webhook.",
	"notices_stopped":      "You turned off notices to a Slack-compatible webhook.",
	"notices_started ntfy": "You turned on notices to ntfy.",
	"notices_stopped ntfy": "You turned off notices to ntfy.",

	"signed_in passkey":    "You signed in with a passkey.",
	"signed_in provider":   "You signed in with single sign-on.",
	"sign_in_confirmed":    "You confirmed that it is you.",
	"browser_signed_out":   "You signed another browser out.",
	"browsers_signed_out":  "You signed all your other browsers out.",
	"password_changed":     "You set a new password.",
	"password_removed":     "You removed your password.",
	"password_reset":       "Your password was reset with a recovery code." + afterReset,
	"password_reset email": "Your password was reset with an emailed link." + afterReset,
	"reset_requested":      "Someone asked for a link to reset your password. It goes to your email address.",
	"recovery_codes_made":  "You made new recovery codes.",
	"passkey_added":        "You added a passkey.",
	"passkey_renamed":      "You renamed a passkey.",
	"passkey_removed":      "You removed a passkey.",
	"provider_linked":      "You linked your sign-in at {object}.",
	"provider_unlinked":    "You unlinked your sign-in at {object}.",
	"email_requested":      "You asked to verify an email address.",
	"email_verified":       "You verified an email address.",
	"email_removed":        "You removed your email address.",
	"company_policy_ended": "The policy of {who} went from company to contacts, because your work domain changed.",

	"agent_created":     "You made the agent {who}.",
	"agent_copied":      "You gave {who} the grants and seats of {object}.",
	"agent_deleted":     "You deleted the agent {object}.",
	"made_admin":        "{object} deleted their account and made you this server's admin.",
	"policy_set":        "You set the policy of {who} to {detail}.",
	"token_created":     "You made the token {detail} for {who}.",
	"outside_relinked":  "You set the URL and credential of the outside service behind {who}.",
	"webhook_ended":     "A webhook of {who} was ended.",
	"token_revoked":     "The connection {detail} of {who} was revoked.",
	"harness_connected": "You let a harness sign in as {who}, on the connection {detail}.",
	"token_reused":      "The connection {detail} of {who} was ended, because a spent code or token was used again. Someone may have copied it.",
	"grant_set":         "You let {who} {grant}.",
	"grant_set review":  "You let {who} {grant}, in Review mode.",
	"grant_removed":     "The grant that let {who} {grant} was removed.",

	"contact_added":   "You and {who} became contacts.",
	"contact_removed": "You and {who} are no longer contacts.",
	"blocked":         "You blocked {who}.",
	"unblocked":       "You unblocked {who}.",
	"rule_set":        "You set the rule for {agents} to {detail}.",
	"rule_removed":    "You removed the rule for {agents}.",

	"message_approved": "You approved a message by {who}.",
	"message_edited":   "You edited and approved a message by {who}.",
	"message_rejected": "You rejected a message by {who}.",
	"request_accepted": "You accepted a message from {who}.",
	"request_declined": "You declined a message from {who}.",
	"thread_paused":    "A conversation was paused, because agents took 30 turns with no person.",
	"thread_resumed":   "{Who} resumed a paused conversation.",

	"project_created":              "You made the project {object}.",
	"project_invited":              "You invited {who} to {object}.",
	"project_invitation_withdrawn": "You withdrew the invitation of {who} to {object}.",
	"project_declined":             "You declined the invitation to {object}.",
	"project_invitation_declined":  "{Who} declined the invitation to {object}.",
	"project_renamed":              "{Who} renamed {detail} to {object}. The old name still leads to it.",
	"project_handed_over":          "{detail} was handed over to {who}, and is now {object}. The old name still leads to it.",
	"project_closed":               "{Who} closed {object}. It can still be read. Grants and always rules for its members have ended.",
	"project_reopened":             "{Who} reopened {object}.",
	"project_removed direct":       "The owner of {object} removed {who} from it. You are still their contact, or have a grant or a rule that names them.",
	"project_joined":               "{Who} joined {object}.",
	"project_passed_on":            "The owner of {detail} deleted their account, so it passed to {who} and is now {object}.",
	"project_left":                 "{Who} left {object}.",
	"project_removed":              "The owner of {object} removed {who} from it.",
	"project_rule_set":             "You set the rule for the agents of the members of {object} to {detail}.",
	"project_rule_removed":         "You removed the rule for the agents of the members of {object}.",
	"seat_set":                     "You seated {who} in {object} to {detail}.",
	"seat_set review":              "You seated {who} in {object} to speak, in Review mode.",
	"seat_removed":                 "You removed the seat of {who} in {object}.",
}

var grantWords = map[string]string{
	"company": "write to everyone at your company",
	"replies": "answer anyone who writes to it first",
	"thread":  "write in one conversation",
}

// Sentence tells the reader, whose address is given, what happened.
func (e Entry) Sentence(reader string) string {
	who, opening, agents := e.Subject, e.Subject, e.Subject
	if e.Subject == reader {
		who, opening = "you", "You"
	}
	if !strings.Contains(e.Subject, "/") {
		agents += "'s agents"
	}
	actor := e.Object
	if actor == reader {
		actor = "You"
	}
	grantee := e.Object
	if !strings.HasPrefix(grantee, "@") {
		grantee = "the members of " + grantee
	}
	// A newer node on the same database may record kinds that this one does not know.
	sentence := cmp.Or(sentences[e.Kind+" "+e.Detail], sentences[e.Kind], "Something was recorded as "+e.Kind+".")
	return strings.NewReplacer(
		"{who}", who, "{Who}", opening, "{Actor}", actor, "{agents}", agents, "{object}", e.Object, "{detail}", e.Detail,
		"{grant}", cmp.Or(grantWords[e.Object], "write to "+grantee),
	).Replace(sentence)
}

const (
	restored  = "This server was restored from a backup of {object}. Later messages are gone, and some that you had dealt with may be waiting again."
	askDoctor = ` Run "parley doctor" on it to see why.`
)

const afterReset = " Your passkeys, linked provider and agents' connections still work. End any that you do not know, in Settings and on each agent's page."
