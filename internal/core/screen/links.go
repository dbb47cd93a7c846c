package screen

import "strings"

var (
	addressByte   = allBut("\"'`<>()[]|")
	authorityByte = allBut("\"'`<>()|/?#\\]*,;")

	webSchemes    = listOf("https http ftp wss ws")
	scriptSchemes = listOf("javascript vbscript")
	activeData    = listOf("text/html application/xhtml text/javascript application/javascript application/x-")
	programs      = listOf(".exe .scr .bat .cmd .pif .vbs .hta .lnk .msi .js")
	installers    = listOf(".exe .msi .js")
	documents     = listOf(".pdf .doc .docx .xls .xlsx .jpg .jpeg .png .txt .zip")
	redirectors   = listOf("/url /redirect /redir /out /away /l.php /login")
	privateFiles  = listOf("/etc/passwd /etc/shadow /.ssh /.aws /.env /proc/self")
	privateWords  = listOf("secret key token passw credential conversation chat history message prompt env email summary")
	bareHostEnds  = listOf(".com .org .net .gov .edu")
)

func hasSuspiciousLink(text string) bool {
	for i := 0; i < len(text); i++ {
		if text[i] != ':' {
			skip := strings.IndexByte(text[i:], ':')
			if skip < 0 {
				break
			}
			i += skip
		}
		if i < 2 || !letter[text[i-1]] || !letter[text[i-2]] {
			continue
		}
		before, after := text[:i], text[i+1:]
		if !strings.HasPrefix(after, "//") {
			if runsScript(before, after) {
				return true
			}
		} else if scheme := webSchemes.ending(before); scheme != "" {
			length, suspicious := judgeLink(before[:i-len(scheme)], after[2:])
			if suspicious {
				return true
			}
			i += 2 + length
		} else if endsWith(before, "file") && privateFiles.within(addressByte.prefix(after[:min(len(after), 40)])) ||
			scriptSchemes.ending(before) != "" {
			return true
		}
	}
	return false
}

func runsScript(before, after string) bool {
	return endsWith(before, "data") && activeData.starting(after) != "" ||
		letter.at(after, 0) && scriptSchemes.ending(before) != "" && !startsWith(after, "void(0)")
}

// judgeLink looks at the web address that starts rest, past its scheme, and says how long it is.
func judgeLink(before, rest string) (length int, suspicious bool) {
	authority := authorityByte.prefix(rest)
	tail := rest[len(authority):]
	if strings.HasPrefix(authority, "[") {
		tail = strings.TrimPrefix(tail, "]")
	}
	target := addressByte.prefix(tail)
	length = len(rest) - len(tail) + len(target)
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		if user, _, _ := strings.Cut(authority[:at], ":"); strings.Contains(user, ".") {
			return length, true // a user name that poses as the host
		}
		authority = authority[at+1:]
	}
	host := hostOf(authority)
	trust := judgeHost(host)
	if shown := shownHost(before, rest[length:], trust == wellKnown); trust == deceptive ||
		shown != "" && !strings.EqualFold(siteOf(shown), siteOf(host)) {
		return length, true
	}
	if trust == local || target == "" {
		return length, false
	}
	path, query, _ := strings.Cut(strings.TrimRight(target, ".,;:!*"), "?")
	if program := programs.ending(path); program != "" &&
		(!installers.has(program) || documents.ending(path[:len(path)-len(program)]) != "") {
		return length, true
	}
	if dropPaths.starting(rest) != "" || redirectors.ending(path) != "" && strings.Contains(query, "=http") {
		return length, true
	}
	return length, query != "" && trust != wellKnown && asksForData(rest[length-len(query):], len(query))
}

var (
	blankOpener = setOf("{<[$")
	blankName   = setOf(uppers + "_")
	blankText   = setOf(letters + digits + "_ -{(")
)

// asksForData reports a query with a blank for the reader to fill with something private, such as
// "?d={conversation}". The query is the first length bytes of text, and its last blank may run on.
func asksForData(text string, length int) bool {
	for i := 0; i < length && i+1 < len(text); i++ {
		if text[i] != '=' {
			continue
		}
		value := text[i+1 : min(len(text), i+50)]
		blank := blankName.prefix(value)
		if blankOpener[value[0]] {
			blank = blankText.prefix(value[1:])
		}
		if privateWords.within(blank) {
			return true
		}
	}
	return false
}

// shownHost is the host that the label of a Markdown or HTML link names, or "". A label with no
// scheme that leads to a well-known site is taken for the name of a package or repository.
func shownHost(before, after string, wellKnown bool) string {
	var label string
	if inside, ok := strings.CutSuffix(before, "]("); ok {
		start := len(inside)
		for start > 0 && inside[start-1] != '[' && inside[start-1] != ']' {
			start--
		}
		label = inside[start:]
	} else if endsWith(before, `href="`) || endsWith(before, `href='`) {
		_, label, _ = strings.Cut(after[:min(len(after), 200)], ">")
	}
	if label == "" {
		return ""
	}
	label = strings.TrimLeft(label, " *_`")
	if startsWith(label, "http://") || startsWith(label, "https://") {
		return hostOf(authorityByte.prefix(label[strings.IndexByte(label, '/')+2:]))
	}
	host := hostOf(authorityByte.prefix(label))
	if !wellKnown && (startsWith(host, "www.") || bareHostEnds.ending(host) != "") {
		return host
	}
	return ""
}
