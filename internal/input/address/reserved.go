package address

import (
	"slices"
	"strings"

	"parley/internal/refusal"
)

// lookAlikes gives one spelling to characters that are easily taken for each other.
var lookAlikes = strings.NewReplacer(
	"rn", "m", "vv", "w", "0", "o", "1", "l", "i", "l", "3", "e", "4", "a", "5", "s", "7", "t", "8", "b", "9", "g",
)

var (
	// unmistakable names mean nothing else, so no part of a handle may be one.
	unmistakable = skeletons(`admin administrator sysadmin moderator official postmaster webmaster hostmaster
		noreply anthropic openai chatgpt deepmind google gmail youtube microsoft github gitlab facebook instagram
		whatsapp linkedin twitter tiktok netflix nvidia paypal coinbase cloudflare atlassian salesforce
		huggingface deepseek`)

	// claimed names are also ordinary words or given names. They are refused alone, or with only
	// fillers beside them: claude and claude-support, but not claude-monet.
	claimed = slices.Concat(unmistakable, skeletons(`root system staff support help helpdesk security abuse billing
		owner operator service server privacy legal notifications company replies everyone
		claude gemini copilot codex cursor mistral perplexity apple amazon aws azure meta slack discord telegram
		stripe oracle ibm adobe samsung docker`))

	fillers = skeletons(`the real team hq inc corp app bot ai agent assistant account accounts admins alerts care
		center centre cloud code customer desk dev info it mail ops safety tech trust verified`)
)

func skeleton(handle string) string { return lookAlikes.Replace(strings.ReplaceAll(handle, "-", "")) }

func skeletons(names string) []string { return strings.Fields(skeleton(names)) }

// PersonHandle is like Handle, but also refuses a name that could pass for the service, its staff
// or a well-known brand, and the words that a grant or a mention uses in place of a person.
func PersonHandle(text string) (string, error) {
	handle, err := Handle(text)
	if err != nil {
		return "", err
	}
	if handle == "all" { // not its look-alikes, one of which is Ali
		return "", refusal.New(refusal.Invalid, "The handle %s is reserved: @all mentions everyone in a project.", quote(handle)).
			Then("Choose another, such as your own name.")
	}
	if isReserved(handle) {
		return "", refusal.New(refusal.Invalid, "The handle %s is reserved: it could be taken for Parley, its staff or a well-known brand.", quote(handle)).
			Then("Choose another, such as your own name.")
	}
	return handle, nil
}

func isReserved(handle string) bool {
	if strings.Contains(skeleton(handle), "parley") {
		return true
	}
	for part := range strings.SplitSeq(handle, "-") {
		if slices.Contains(unmistakable, skeleton(part)) {
			return true
		}
	}
	// Digits at the end may be a number (admin2), letters in disguise (googl3), or both.
	for end := len(handle); end >= len(strings.TrimRight(handle, "0123456789-")); end-- {
		if onlyClaimed(skeleton(handle[:end]), false) {
			return true
		}
	}
	return false
}

// onlyClaimed reports whether name is a row of claimed names and fillers, with one claimed at least.
func onlyClaimed(name string, found bool) bool {
	if name == "" {
		return found
	}
	startsWith := func(words []string, found bool) bool {
		return slices.ContainsFunc(words, func(word string) bool {
			rest, ok := strings.CutPrefix(name, word)
			return ok && onlyClaimed(rest, found)
		})
	}
	return startsWith(claimed, true) || startsWith(fillers, found)
}
