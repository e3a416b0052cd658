//go:build unix

package differential

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	_ "github.com/jackc/pgx/v5/stdlib"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// startPostgres runs an empty server on loopback that compares text by bytes.
func startPostgres(t *testing.T) *sql.DB {
	programs := os.Getenv("DELTASQL_POSTGRES_BIN")
	if programs == "" {
		t.Skip("DELTASQL_POSTGRES_BIN does not name PostgreSQL's bin folder")
	}
	// The parent of t.TempDir is closed to other users.
	folder, err := os.MkdirTemp("", "differential")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(folder)) })
	owner := unprivileged(t, folder)
	command := func(name string, args ...string) *exec.Cmd {
		cmd := exec.Command(filepath.Join(programs, name), append(args, "-D", folder)...)
		cmd.Dir = folder
		cmd.Env = []string{}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: owner}
		return cmd
	}
	if output, err := command("initdb", "-U", "tester", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync").CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, output)
	}
	port := freePort(t)
	server := command("postgres", "-h", "127.0.0.1", "-p", port, "-k", folder, "--fsync=off", "--jit=off")
	check(t, server.Start())
	t.Cleanup(func() {
		check(t, server.Process.Signal(syscall.SIGQUIT))
		check(t, server.Wait())
	})
	db, err := sql.Open("pgx", fmt.Sprintf("postgres://tester@127.0.0.1:%s/postgres?sslmode=disable&default_query_exec_mode=exec", port))
	check(t, err)
	for deadline := time.Now().Add(time.Minute); db.Ping() != nil && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	return db
}

// unprivileged hands the folder to nobody when the test runs as root, which PostgreSQL refuses to be.
func unprivileged(t *testing.T, folder string) *syscall.Credential {
	if os.Geteuid() != 0 {
		return nil
	}
	nobody, err := user.Lookup("nobody")
	check(t, err)
	uid, err := strconv.Atoi(nobody.Uid)
	check(t, err)
	gid, err := strconv.Atoi(nobody.Gid)
	check(t, err)
	check(t, os.Chown(folder, uid, gid))
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

func freePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	_, port, err := net.SplitHostPort(listener.Addr().String())
	check(t, err)
	check(t, listener.Close())
	return port
}
