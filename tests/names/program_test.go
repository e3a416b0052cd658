//go:build unix

package names

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

const longestDelay = 300 * time.Millisecond

// TestRacesThroughRealServers uses a folder, or DELTASQL_TEST_WAREHOUSE on the service at AWS_ENDPOINT_URL.
func TestRacesThroughRealServers(t *testing.T) {
	path := os.Getenv("DELTASQL_TEST_PROGRAM")
	if path == "" {
		t.Skip("DELTASQL_TEST_PROGRAM does not name the program")
	}
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := &programs{t: t, path: path, warehouse: t.TempDir(), environment: os.Environ()}
			if bucket := os.Getenv("DELTASQL_TEST_WAREHOUSE"); bucket != "" {
				p.warehouse = fmt.Sprintf("%s/%d", bucket, seed)
				p.environment = append(p.environment, "AWS_ENDPOINT_URL="+p.slowProxy(os.Getenv("AWS_ENDPOINT_URL")))
			}
			for i := range p.servers {
				p.servers[i].Store(p.start())
			}
			race(t, p, seed, 60)
		})
	}
}

// programs is a cluster of real servers, which are stopped for a while and killed.
type programs struct {
	t               *testing.T
	path, warehouse string
	environment     []string
	servers         [serverCount]atomic.Pointer[program]
	calmed          atomic.Bool
}

type program struct {
	process *os.Process
	address string
	killed  atomic.Bool
}

// slowProxy delays some requests, and sends them on even if their server has died meanwhile.
func (p *programs) slowProxy(service string) string {
	target, err := url.Parse(service)
	if err != nil {
		p.t.Fatal(err)
	}
	relay := httputil.NewSingleHostReverseProxy(target)
	relay.ErrorLog = log.New(io.Discard, "", 0)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !p.calmed.Load() && rand.IntN(30) == 0 {
			time.Sleep(rand.N(longestDelay))
		}
		ctx, cancel := context.WithCancel(context.WithoutCancel(r.Context()))
		defer cancel()
		relay.ServeHTTP(w, r.WithContext(ctx))
	}))
	p.t.Cleanup(proxy.Close)
	return proxy.URL
}

func (p *programs) start() *program {
	command := exec.Command(p.path, "serve", "--warehouse", p.warehouse, "--listen", "127.0.0.1:0")
	command.Env = p.environment
	output, err := command.StdoutPipe()
	if err = errors.Join(err, command.Start()); err != nil {
		panic(err)
	}
	p.t.Cleanup(func() {
		_ = command.Process.Kill()
		_ = command.Wait()
	})
	banner, _ := bufio.NewReader(output).ReadString('\n')
	port := regexp.MustCompile(`-p (\d+)`).FindStringSubmatch(banner)[1]
	return &program{process: command.Process, address: "postgres://tester@127.0.0.1:" + port + "/deltasql?sslmode=disable"}
}

func (p *programs) disturb(server int, chance *rand.Rand) {
	pause := func() { time.Sleep(time.Duration(chance.Int64N(int64(longestDelay)))) }
	pause()
	victim := p.servers[server].Load()
	_ = victim.process.Signal(syscall.SIGSTOP)
	pause()
	if chance.IntN(4) > 0 {
		_ = victim.process.Signal(syscall.SIGCONT)
		return
	}
	p.servers[server].Store(p.start())
	victim.killed.Store(true)
	_ = victim.process.Kill()
}

func (p *programs) calm() {
	p.calmed.Store(true)
	time.Sleep(p.lateness())
}

func (*programs) lateness() time.Duration { return 4 * longestDelay }

func (p *programs) run(ctx context.Context, index int, script string) ([][]string, error) {
	server := p.servers[index].Load()
	rows, err := server.run(ctx, script)
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		return nil, sqlerr.New(sqlerr.Code(refusal.Code), "%s", refusal.Message)
	}
	if err != nil && server.killed.Load() {
		return nil, errKilled
	}
	return rows, err
}

func (p *program) run(ctx context.Context, script string) ([][]string, error) {
	conn, err := pgconn.Connect(ctx, p.address)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	results, err := conn.Exec(ctx, script).ReadAll()
	if err != nil {
		return nil, err
	}
	var rows [][]string
	for _, values := range results[len(results)-1].Rows {
		texts := make([]string, len(values))
		for i, value := range values {
			texts[i] = string(value)
		}
		rows = append(rows, texts)
	}
	return rows, nil
}
