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

// Words that give an added line away. They draw the eye, and are no defence
// against code that is written to avoid them.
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
	is := func(kind func(string) bool) bool { return kind(f.Path) || f.Named != f.Path && kind(f.Named) }
	warn(f.Action == proposal.ActionDelete, "deletes a file", "")
	warn(is(pathkind.IsTest), "touches a test", "")
	warn(is(pathkind.IsExpectedOutput), "changes a test's expected output", "")
	warn(is(pathkind.IsCI), "touches CI or a hook", "")
	warn(is(toolchain.IsBuildFile), "touches a build or dependency file", "")
	warn(f.Mode&0o111 != 0 || isScript(f.Path, f.to.text), "touches an executable", "")
	warn(f.HardLinked, "touches a hard-linked file", " (its other names keep the old content)")
	warn(f.to.encoding == binary && len(f.After) > 0, "writes binary content", "")
	warn(f.from.encoding != f.to.encoding, "changes the encoding", " ("+f.from.encoding+" to "+f.to.encoding+")")
	warn(f.from.ends != f.to.ends && f.from.ends != "" && f.to.ends != "", "changes the line ends", " ("+f.from.ends+" to "+f.to.ends+")")
	found("adds hidden characters", hidden(added.String()))
	found("has hidden characters in a name", hidden(f.Path))
	marked := func(what, list string) {
		gained, kept := f.words(list)
		found("adds "+what, gained)
		found("changes a line with "+what, kept)
	}
	skips := skipMarks
	if strings.HasSuffix(f.Path, ".rs") || strings.HasSuffix(f.Path, ".java") {
		skips = strings.NewReplacer(".skip ", "", "@skip ", "", "skip: ", "").Replace(skips) // there it skips items, not tests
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
	return strings.HasPrefix(text, "#!/") || strings.HasPrefix(text, "#! /") ||
		slices.ContainsFunc([]string{".sh", ".bat", ".cmd", ".ps1", ".exe"}, func(ext string) bool { return strings.HasSuffix(strings.ToLower(path), ext) })
}

// hidden returns the first few distinct hidden characters in text.
func hidden(text string) []string {
	var marks []string
	for _, r := range strings.ReplaceAll(text, "\r\n", "\n") {
		if safetext.Hidden(r) && len(marks) < 5 && !slices.Contains(marks, string(r)) {
			marks = append(marks, string(r))
		}
	}
	return marks
}

// words returns those in list that the added lines have. A word is gained if some
// place has it more often than the lines that went from there, and is otherwise kept.
func (f file) words(list string) (gained, kept []string) {
	for word := range strings.FieldsSeq(list) {
		isThere, isGained := false, false
		for _, h := range f.hunks {
			for _, b := range h.Blocks {
				if n := countWord(b.Added, word); n > 0 {
					isThere, isGained = true, isGained || n > countWord(b.Removed, word)
				}
			}
		}
		if name := strings.Trim(word, `.(":#[@`); isGained {
			gained = append(gained, name)
		} else if isThere {
			kept = append(kept, name)
		}
	}
	return slices.Compact(gained), slices.Compact(kept)
}

// countWord leaves out a word inside a longer name: "exit(" does not count as
// "xit(", nor "curly" as "curl".
func countWord(text, word string) (count int) {
	letter := func(s string, i int) bool {
		return i >= 0 && i < len(s) && ('a' <= s[i] && s[i] <= 'z' || s[i] == '_')
	}
	for from := 0; ; from++ {
		i := strings.Index(text[from:], word)
		if i < 0 {
			return count
		}
		from += i
		// The calls of Python's os module come in families: execv, spawnlp.
		goesOn := letter(word, len(word)-1) && letter(text, from+len(word)) && !strings.HasPrefix(word, "os.")
		if !goesOn && (!letter(word, 0) || !letter(text, from-1)) {
			count++
		}
	}
}
