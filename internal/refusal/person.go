package refusal

import "strings"

// forPeople pairs each phrase that is meant for an agent or a program with what a person is told in
// its place. A person has no tokens, retry keys, cursors or tool arguments, and no owner to tell.
// A send's refusals that differ in substance are worded by the rule send_refusal.
var forPeople = []string{
	" A send repeated with the same key is never doubled.", "",
	"Check the name or id.", "It may have been deleted, or the name or link may be wrong.",
	"This sign-in or token is not valid.", "You are not signed in.",
	"Sign in again, or ask the owner for a new token.", "Copy anything that you have typed, then sign in again.",
	"This credential is not for this endpoint.", "You are not signed in.",
	"People sign in with a browser, and agents use a token.", "Copy anything that you have typed, then sign in again.",
	"Let some finish, then try again.", "Try again in a moment. Your agents' requests count too.",
	`"after" is not a cursor from this list.`, "This link does not lead to a page of this list.",
	"Pass the cursor of the previous result unchanged, or leave it out to start again.", "Open the list again from its start.",
	"The message in reply_to is not in that thread.", "The message that you are answering is not in this conversation.",
	"Give reply_to alone.", "Cancel the reply, and send again.",
	"There is no such thread.", "There is no such conversation.",
	"A name or option holds a NUL character or broken Unicode.", "Something that you entered has a character that cannot be stored.",
}

var toPeople = strings.NewReplacer(forPeople...)

// ForPerson words a refusal for someone who reads it on the website.
func (e *Error) ForPerson() *Error {
	worded := *e
	worded.Message, worded.Next = toPeople.Replace(e.Message), toPeople.Replace(e.Next)
	return &worded
}
