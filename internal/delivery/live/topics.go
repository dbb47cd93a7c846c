package live

// The ids on which the database itself wakes a job on every node.
const (
	// Shredded follows the destruction of an account's keys.
	Shredded = -11
	// Ledger follows a change to who exists or how they get in.
	Ledger = -12
	// Keys follows a step of a key rotation.
	Keys = -13
	// Files follows the end of the last message or upload that held a file.
	Files = -21
)
