package address

import "testing"

func TestSessionNamesSurviveTheHeader(t *testing.T) {
	for name, header := range map[string]string{
		"api": "api", "my app": "my%20app", "会": "%E4%BC%9A", "c++": "c%2B%2B", "${a}": "%24%7Ba%7D", "%41": "%2541",
	} {
		if got := SessionToHeader(name); got != header {
			t.Errorf("%q is sent as %q, want %q", name, got, header)
		}
		if got, err := SessionFromHeader(header); got != name {
			t.Errorf("%q is read as %q, %v", header, got, err)
		}
	}
	for typed, name := range map[string]string{" API ": "api", "100%": "100%", "c++": "c++", "a%0Ab": ""} {
		if got, _ := SessionFromHeader(typed); got != name {
			t.Errorf("%q is read as %q, want %q", typed, got, name)
		}
	}
}
