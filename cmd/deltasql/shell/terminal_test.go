//go:build unix

package shell

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// asShell makes the test binary a shell, since the line editor needs a process's own terminal.
const asShell = "DELTASQL_TEST_AS_SHELL"

func TestMain(m *testing.M) {
	if os.Getenv(asShell) == "" {
		os.Exit(m.Run())
	}
	e, err := openEngine()
	if err != nil || !Run(e, Config{Format: formatTable, In: os.Stdin, Out: os.Stdout, Err: os.Stderr}, nil) {
		os.Exit(1)
	}
}

type terminal struct {
	*testing.T
	process *exec.Cmd
	device  *os.File
	unread  string
}

func startTerminal(t *testing.T, home string) *terminal {
	process := exec.CommandContext(t.Context(), os.Args[0])
	process.Env = append(os.Environ(), asShell+"=1", "HOME="+home, "TERM=xterm")
	device, err := pty.StartWithSize(process, &pty.Winsize{Rows: 24, Cols: 60})
	if err != nil {
		t.Fatal(err)
	}
	// A shell that hangs must fail the test instead of blocking it.
	watchdog := time.AfterFunc(time.Minute, func() { _ = process.Process.Kill() })
	t.Cleanup(func() { watchdog.Stop(); device.Close() })
	started := &terminal{T: t, process: process, device: device}
	started.press("", "deltasql=> ")
	return started
}

// press types keys, and waits for each of the texts in turn.
func (t *terminal) press(keys string, texts ...string) {
	t.Helper()
	if _, err := t.device.WriteString(keys); err != nil {
		t.Fatal(err)
	}
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(t.unread, text) {
			n, err := t.device.Read(buffer)
			t.unread += string(buffer[:n])
			if err != nil {
				t.Fatalf("after %q, waiting for %q: %v; the screen has %q", keys, text, err, t.unread)
			}
		}
		_, t.unread, _ = strings.Cut(t.unread, text)
	}
}

func (t *terminal) quit(keys string) {
	t.Helper()
	t.press(keys, "\n")
	if err := t.process.Wait(); err != nil {
		t.Errorf("the shell ended with %v", err)
	}
}

func TestTerminal(t *testing.T) {
	const prompt, interrupt, endOfInput, up = "deltasql=> ", "\x03", "\x04", "\x1b[A"
	home := t.TempDir()
	user := startTerminal(t, home)
	user.press("CREATE TABLE recipes AS -- two lines\r", "deltasql-> ")
	user.press("SELECT 1 AS servings, repeat('x', 99) AS method;\r", "SELECT 1\r\n", prompt)
	user.press("SELECT * FROM rec\t WHERE ser\t = 1;\r", "1 | xxx", "x…\r\n", "(1 row", prompt)
	user.press("\\d+ recipes\r", "servings", "method", prompt)
	user.press("SELECT current_user FROM recipes WHERE '"+home+"/.delta\t' LIKE '%history';\r", "(1 row", prompt)
	user.press("SELECT nothing;\r", "ERROR 42703", "LINE 1: SELECT nothing;\r\n               ^", prompt)
	user.press("SELECT 'abandoned\r", "deltasql'> ")
	user.press("\\q\r", "Ctrl-C drops it", "deltasql'> ")
	// The editor prints its prompt a moment before it takes over Ctrl-C. An echo shows that it has.
	user.press("z", "z")
	user.press(interrupt, prompt)
	user.press("SELECT count(*) FROM generate_series(1, 1e15::bigint) n WHERE n % 7 = 8;\r", "0%")
	user.press(interrupt, "ERROR 57014", prompt)
	user.press("CREATE SECRET s (KEY_ID 'id', SECRET 'hunter2');\r", "\nCREATE SECRET\r\n", prompt)
	user.press("\\timing\r", "Timing is on", prompt)
	user.press("BEGIN; SELECT 6 * 7;\r", " 42\r\n", "Time: ", "deltasql=*> ")
	user.quit(endOfInput)

	history, err := os.ReadFile(filepath.Join(home, historyFile))
	if err != nil || strings.Contains(string(history), "hunter2") || !strings.HasPrefix(string(history), "CREATE TABLE recipes AS SELECT 1") {
		t.Errorf("the history is %q (%v)", history, err)
	}
	user = startTerminal(t, home)
	user.press(up+"\r", " 42\r\n", "deltasql=*> ")
	user.quit("quit\r")
}
