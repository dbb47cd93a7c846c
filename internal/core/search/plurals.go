package search

import (
	"slices"
	"strings"
)

// stem is what the index holds for a term. A word shares it with its English plural, and an id with its
// shortened forms. A few unrelated words share one too, which only makes a false hit.
func stem(term string) string {
	if isID(term) {
		return term[:shortID]
	}
	if singular := irregularSingular(term); singular != "" {
		term = singular
	}
	term = withoutS(term)
	base, ok := strings.CutSuffix(term, "e")
	switch {
	case !ok || len(base) < 2:
		return term
	case takesES(base): // boxes and box, but also caches and cache
		return withoutS(base)
	case strings.HasSuffix(base, "i"): // queries and query, but also cookies and cookie
		return base[:len(base)-1] + "y"
	}
	return term
}

func withoutS(word string) string {
	if last := len(word) - 1; last >= 2 && word[last] == 's' && word[last-1] != 's' {
		return word[:last]
	}
	return word
}

func takesES(word string) bool {
	switch word[len(word)-1] {
	case 's', 'x', 'z', 'o':
		return len(word) > 2
	}
	return strings.HasSuffix(word, "ch") || strings.HasSuffix(word, "sh")
}

// irregulars pairs singulars with the plurals that no rule gives.
var irregulars = [][2]string{
	{"analysis", "analyses"}, {"appendix", "appendices"}, {"axis", "axes"}, {"child", "children"}, {"crisis", "crises"},
	{"criterion", "criteria"}, {"diagnosis", "diagnoses"}, {"foot", "feet"}, {"half", "halves"}, {"hypothesis", "hypotheses"},
	{"index", "indices"}, {"knife", "knives"}, {"leaf", "leaves"}, {"life", "lives"}, {"man", "men"}, {"matrix", "matrices"},
	{"mouse", "mice"}, {"parenthesis", "parentheses"}, {"person", "people"}, {"quiz", "quizzes"}, {"shelf", "shelves"},
	{"tooth", "teeth"}, {"vertex", "vertices"}, {"wife", "wives"}, {"woman", "women"},
}

// irregularsByInitial spares most terms any comparison.
var irregularsByInitial = func() (byInitial [256][][2]string) {
	for _, pair := range irregulars {
		byInitial[pair[1][0]] = append(byInitial[pair[1][0]], pair)
	}
	return byInitial
}()

func irregularSingular(word string) string {
	for _, pair := range irregularsByInitial[word[0]] {
		if pair[1] == word {
			return pair[0]
		}
	}
	return ""
}

// notPlurals only look like the plural of another word.
var notPlurals = strings.Fields("does has hers his https ios its less news ours plus this thus was yes yours")

// forms returns a word and its plural or singular, some of them spelled as no English word is.
func forms(word string) []string {
	all := []string{word}
	relate := func(singular, plural string) {
		other := map[string]string{singular: plural, plural: singular}[word]
		if other != "" && stem(other) == stem(word) && !slices.Contains(notPlurals, plural) {
			all = append(all, other)
		}
	}
	for _, pair := range irregulars {
		relate(pair[0], pair[1])
	}
	for _, endings := range [][2]string{{"", "s"}, {"", "es"}, {"y", "ies"}} {
		for _, ending := range endings {
			if base, ok := strings.CutSuffix(word, ending); ok && len(base) >= 2 && (endings[1] != "es" || takesES(base)) {
				relate(base+endings[0], base+endings[1])
			}
		}
	}
	return all
}
