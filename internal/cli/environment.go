package cli

import (
	"os"
	"strings"
)

// tidyEnvironment takes the blanks off Parley's variables, which a file with Windows line ends or
// a stray space puts there. One with nothing else in it counts as not set.
func tidyEnvironment() {
	for _, variable := range os.Environ() {
		name, value, _ := strings.Cut(variable, "=")
		if !strings.HasPrefix(name, "PARLEY_") {
			continue
		}
		// Neither fails for a name and a value that were there already.
		if value = strings.TrimSpace(value); value == "" {
			_ = os.Unsetenv(name)
		} else {
			_ = os.Setenv(name, value)
		}
	}
}
