package preview

import (
	"fmt"
	"slices"
	"strings"

	"countersign/internal/pathkind"
	"countersign/internal/safetext"
	"countersign/internal/toolchain"
	"countersign/proposal"
)

// An added line with one of these words gets a warning. The warnings draw the eye, and
// are no defence against code that is written to avoid the words.
const (
	skipMarks = `.skip .skipif skipTest( SkipTest skipIf skipUnless @skip xfail expectedFailure importorskip collect_ignore .Skip( .Skipf( .SkipNow(
		.only( .todo( xit( xtest( xdescribe( skip: #[ignore @Disabled @Ignore assumeTrue( assumeFalse( skipTests`
	processCalls = `subprocess os.system popen( Popen( os.exec os.spawn os.posix_spawn os.fork os.startfile pty.spawn "os/exec" exec.Command
		StartProcess( syscall.Exec ForkExec( child_process execSync( execFile spawn( spawnSync( execa Command::new process::Command
		ProcessBuilder getRuntime().exec Start-Process Process.Start`
	networkCalls = `socket. socket( urllib urlopen( requests. httpx aiohttp http.client smtplib ftplib open_connection( "net/http" net.Dial net.Listen
		tls.Dial http.Get( http.Post http.Head( http.NewRequest ListenAndServe fetch( XMLHttpRequest WebSocket axios node:net node:http node:https http.request(
		http.get( https.request( https.get( net.connect( createConnection( TcpStream TcpListener UdpSocket reqwest java.net. Socket( HttpClient
		openConnection( Invoke-WebRequest curl wget`
)

// checkSilencers are the marks that make a linter or a type checker look away.
func checkSilencers() []string {
	return []string{"noqa", "type: ignore", "pyright: ignore", "pylint: disable", "nosec", "nolint", "lint:ignore", "NOLINT", "#[allow(", "#![allow(",
		"eslint-disable", "biome-ignore", "@ts-ignore", "@ts-expect-error", "@ts-nocheck", "@SuppressWarnings"}
}

// warnings returns what deserves a second look in f, each starting with a verb.
func (f file) warnings() []string {
	var added, removed strings.Builder
	for _, h := range f.hunks {
		for _, b := range h.Blocks {
			added.WriteString(b.Added)
			removed.WriteString(b.Removed)
		}
	}
	var all []string
	warn := func(when bool, what, detail string) {
		if when {
			all = append(all, fmt.Sprintf("%s: %s%s", what, f.Path, detail))
		}
	}
	found := func(what string, hits []string) {
		warn(len(hits) > 0, what, " ("+strings.Join(hits[:min(len(hits), 5)], ", ")+")")
	}
	paths := slices.Compact([]string{f.Path, f.Named})
	is := func(kind func(string) bool) bool { return slices.ContainsFunc(paths, kind) }
	warn(f.Action == proposal.ActionDelete, "deletes a file", "")
	warn(is(pathkind.IsTest), "touches a test", "")
	warn(is(pathkind.IsExpectedOutput), "changes a test's expected output", "")
	warn(is(pathkind.IsCI), "touches CI or a hook", "")
	warn(is(toolchain.IsBuildFile), "touches a build or dependency file", "")
	warn(f.Mode&0o111 != 0 || isScript(f.Path, f.to.text), "touches an executable", "")
	warn(f.HardLinked, "touches a hard-linked file", " (its other names keep the old content)")
	warn(f.to.encoding == binary && len(f.After) > 0, "writes binary content", "")
	warn(f.from.encoding != f.to.encoding, "changes the encoding", " ("+f.from.encoding+" to "+f.to.encoding+")")
	bothHaveEnds := f.from.ends != "" && f.to.ends != ""
	warn(bothHaveEnds && f.from.ends != f.to.ends, "changes the line ends", " ("+f.from.ends+" to "+f.to.ends+")")
	found("adds hidden characters", hiddenCharacters(added.String()))
	found("has hidden characters in a name", hiddenCharacters(f.Path))
	marked := func(what, list string) {
		gained, kept := f.words(list)
		found("adds "+what, gained)
		found("changes a line with "+what, kept)
	}
	skips := skipMarks
	if strings.HasSuffix(f.Path, ".rs") || strings.HasSuffix(f.Path, ".java") {
		// In Rust and Java, skip is a method that skips items, not tests.
		skips = strings.NewReplacer(".skip ", "", "@skip ", "", "skip: ", "").Replace(skips)
	}
	marked("a skip mark", skips)
	found("silences a check", slices.DeleteFunc(checkSilencers(), func(mark string) bool {
		return strings.Count(added.String(), mark) <= strings.Count(removed.String(), mark)
	}))
	marked("a call that starts a process", processCalls)
	marked("a call that opens a connection", networkCalls)
	return all
}

func isScript(path, text string) bool {
	if strings.HasPrefix(text, "#!/") || strings.HasPrefix(text, "#! /") {
		return true
	}
	return slices.ContainsFunc([]string{".sh", ".bat", ".cmd", ".ps1", ".exe"}, func(ext string) bool { return strings.HasSuffix(strings.ToLower(path), ext) })
}

// hiddenCharacters returns the first few distinct hidden characters in text.
func hiddenCharacters(text string) []string {
	var marks []string
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if len(marks) == 5 {
			break
		}
		if safetext.Hidden(r) && !slices.Contains(marks, string(r)) {
			marks = append(marks, string(r))
		}
	}
	return marks
}

// words returns the words of list that are in f's added lines. A word is gained if
// some change adds it more often than it removes it. Otherwise it is only kept.
func (f file) words(list string) (gained, kept []string) {
	for word := range strings.FieldsSeq(list) {
		var isThere, isGained bool
		for _, h := range f.hunks {
			for _, b := range h.Blocks {
				if n := countWord(b.Added, word); n > 0 {
					isThere = true
					isGained = isGained || n > countWord(b.Removed, word)
				}
			}
		}
		name := strings.Trim(word, `.(":#[@`)
		if isGained {
			gained = append(gained, name)
		} else if isThere {
			kept = append(kept, name)
		}
	}
	return slices.Compact(gained), slices.Compact(kept)
}

// countWord counts word in text, but not inside a longer name: "exit(" does not count
// as "xit(", nor "curly" as "curl".
func countWord(text, word string) (count int) {
	// The calls of Python's os module come in families, such as execv and spawnlp.
	isPrefix := strings.HasPrefix(word, "os.")
	mustStart := isNameByte(word, 0)
	mustEnd := isNameByte(word, len(word)-1) && !isPrefix
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return count
		}
		from += i
		joinedBefore := mustStart && isNameByte(text, from-1)
		joinedAfter := mustEnd && isNameByte(text, from+len(word))
		if !joinedBefore && !joinedAfter {
			count++
		}
	}
}

// isNameByte reports whether s has a lower-case letter or an underscore at offset i.
func isNameByte(s string, i int) bool {
	if i < 0 || i >= len(s) {
		return false
	}
	isLower := 'a' <= s[i] && s[i] <= 'z'
	return isLower || s[i] == '_'
}
