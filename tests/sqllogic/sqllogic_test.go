package sqllogic

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/planner/optimize"
	"github.com/deltasql/deltasql/tests/testkit"
)

var (
	seeds      = flag.Uint64("seeds", 3, "how many tunings each of our own cases runs with")
	withCorpus = flag.Bool("corpus", false, "run the corpus, which takes minutes")
	corpusSeed = flag.Uint64("corpus-seed", 0, "if not 0, the tuning with which the corpus runs")
	corpusWire = flag.Bool("corpus-wire", false, "run the corpus over the wire")
)

// maxFailures keeps one fault from burying the rest of the output.
const maxFailures = 40

// postgresFails lists the lines of the corpus's records that PostgreSQL itself does not pass.
var postgresFails = map[string][]int{
	// NULLIF of an integer and a numeric is numeric; a division by zero is an error.
	"random-expr-slt_good_0.test.gz": {46601, 77844},
}

func TestCasesEmbedded(t *testing.T) {
	eachScript(t, "cases/*/*.test", func(t *testing.T, path string) { runScript(t, path, embedded(t)) })
}

func TestCasesOverTheWire(t *testing.T) {
	eachScript(t, "cases/*/*.test", func(t *testing.T, path string) { runScript(t, path, overTheWire(t)) })
}

func TestTuningChangesNoAnswer(t *testing.T) {
	eachScript(t, "cases/*/*.test", func(t *testing.T, path string) {
		for seed := range *seeds {
			t.Run(fmt.Sprint(seed+1), func(t *testing.T) { runScript(t, path, tuned(t, embedded(t), seed+1)) })
		}
	})
}

func TestCasesHoldOnPostgreSQL(t *testing.T) {
	address := os.Getenv("DELTASQL_TEST_POSTGRES")
	if address == "" {
		t.Skip("DELTASQL_TEST_POSTGRES does not name a server")
	}
	eachScript(t, "cases/postgres/*.test", func(t *testing.T, path string) {
		c := dial(t, newDatabase(t, address))
		if _, err := c(t.Context(), "SET TimeZone = 'UTC'"); err != nil {
			t.Fatal(err)
		}
		runScript(t, path, c)
	})
}

// newDatabase returns the address of an empty database on a PostgreSQL server, which keeps it.
func newDatabase(t *testing.T, server string) string {
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := fmt.Sprintf("cases_%x", rand.Uint64())
	if _, err := dial(t, server)(t.Context(), "CREATE DATABASE "+name+" TEMPLATE template0"); err != nil {
		t.Fatal(err)
	}
	address.Path = "/" + name
	return address.String()
}

func TestCorpus(t *testing.T) {
	if !*withCorpus {
		t.Skip("the corpus runs with -corpus, as in make interop")
	}
	eachScript(t, testkit.Corpus(t, "sqllogictest", "*.test.gz"), func(t *testing.T, path string) {
		connect := embedded
		if *corpusWire {
			connect = overTheWire
		}
		c := connect(t)
		if *corpusSeed != 0 {
			c = tuned(t, c, *corpusSeed)
		}
		runScript(t, path, c)
	})
}

func eachScript(t *testing.T, pattern string, test func(t *testing.T, path string)) {
	t.Helper()
	paths, err := filepath.Glob(pattern)
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts match %s: %v", pattern, err)
	}
	for _, path := range paths {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, path)
		})
	}
}

func runScript(t *testing.T, path string, c client) {
	t.Helper()
	scratch := t.TempDir()
	failures := 0
	for _, r := range readScript(t, path) {
		if slices.Contains(postgresFails[filepath.Base(path)], r.line) {
			continue
		}
		if err := r.check(c(t.Context(), strings.ReplaceAll(r.sql, "${DIR}", scratch))); err != nil {
			t.Errorf("%s:%d\n%s\n%v", path, r.line, r.sql, err)
			failures++
			if failures == maxFailures {
				t.FailNow()
			}
		}
	}
}

// tuned chooses a batch size, workers and optimizer passes from a seed and the test's name.
func tuned(t *testing.T, c client, seed uint64) client {
	t.Helper()
	var key [32]byte
	for i, b := range fmt.Append(nil, t.Name(), seed) {
		key[i%len(key)] += b
	}
	random := rand.New(rand.NewChaCha8(key))
	disabled := slices.DeleteFunc(optimize.Passes(), func(string) bool { return random.IntN(3) > 0 })
	settings := fmt.Sprintf("SET deltasql.batch_size = %d; SET deltasql.threads = %d; SET deltasql.disabled_passes = '%s'",
		[]int{1, 2, 3, 7, 64, 4096}[random.IntN(6)], 1+random.IntN(5), strings.Join(disabled, ","))
	t.Log(settings)
	if _, err := c(t.Context(), settings); err != nil {
		t.Fatal(err)
	}
	return c
}
