package page

import "regexp"

var remoteAddress = regexp.MustCompile(`@[a-z0-9/-]+@`)

// oneLine is the class for a line of addresses. One that names another server wraps instead, since the host would be the first to be cut.
func oneLine(addresses string) string {
	if remoteAddress.MatchString(addresses) {
		return "whole"
	}
	return "truncate"
}
