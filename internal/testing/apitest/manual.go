package apitest

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	shellBlock  = regexp.MustCompile("(?ms)^```sh\n(.*?)^```$")
	expectation = regexp.MustCompile(`(?m)(?:^# => .*\n)+`)
)

// RunPage runs a page of the manual against the server, with the starter keys'
// variables and DATABASE_URL set. See RunPageWith.
func (s *Server) RunPage(page string) {
	s.t.Helper()
	RunPageWith(s.t, page, s.URL, "DATABASE_URL="+s.DatabaseURL, "ADMIN="+s.Token("admin", "admin"),
		"CLERK_A="+s.Token("clerk-a", "writer"), "CLERK_B="+s.Token("clerk-b", "writer"))
}

// RunPageWith runs a page's ```sh blocks in one shell, as a reader would paste
// them, but against url. Each line "# => text" must occur in what the commands
// since the previous such lines have printed. Other code blocks are not run.
func RunPageWith(t testing.TB, page, url string, environment ...string) {
	t.Helper()
	dir := t.TempDir()
	must(t, os.Mkdir(filepath.Join(dir, "bin"), 0o700))
	must(t, os.Symlink(program, filepath.Join(dir, "bin", "orderlock")))
	runBlocks(t, page, ReadPage(t, page), dir, url, environment)
}

// RunSection is like RunPageWith for the blocks between a heading, such as
// "### Go", and the next. They run in an empty folder, and none of their
// commands may fail.
func RunSection(t testing.TB, page, heading, url string, environment ...string) {
	t.Helper()
	_, section, _ := strings.Cut(ReadPage(t, page), "\n"+heading+"\n")
	section, _, _ = strings.Cut(section, "\n##")
	runBlocks(t, page+", "+heading, section, t.TempDir(), url, environment, "-e")
}

// ReadPage returns the text of a page of the manual.
func ReadPage(t testing.TB, page string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, page))
	must(t, err)
	return string(text)
}

func runBlocks(t testing.TB, page, text, dir, url string, environment []string, shellFlags ...string) {
	t.Helper()
	var script strings.Builder
	for _, block := range shellBlock.FindAllStringSubmatch(text, -1) {
		script.WriteString(strings.ReplaceAll(block[1], "http://127.0.0.1:8080", url))
	}
	expected := expectation.FindAllString(script.String(), -1)
	if len(expected) == 0 {
		t.Fatalf("%s expects nothing of its commands", page)
	}

	const mark = "--- checked here ---"
	commands := expectation.ReplaceAllLiteralString(script.String(), "echo '"+mark+"'\n")
	shell := exec.CommandContext(t.Context(), "bash", append(shellFlags, "-c", commands)...)
	shell.Dir, shell.Env = dir, slices.Concat(Command(t).Env, environment)
	output, err := shell.CombinedOutput()
	printed := strings.Split(string(output), mark)
	if err != nil || len(printed) != len(expected)+1 {
		t.Fatalf("%s: the shell ended with %v:\n%s", page, err, output)
	}
	for i, lines := range expected {
		for line := range strings.Lines(lines) {
			if want := strings.TrimSpace(strings.TrimPrefix(line, "# => ")); !strings.Contains(printed[i], want) {
				t.Errorf("%s: step %d should print %s, but printed:\n%s", page, i+1, want, printed[i])
			}
		}
	}
}
