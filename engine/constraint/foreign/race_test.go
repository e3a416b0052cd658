package foreign_test

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/tests/testkit/enginetest"
)

const noOrphans = `NOT EXISTS (SELECT FROM c WHERE p NOT IN (SELECT id FROM p))`

func family(t *testing.T, key string) (first, second *enginetest.Client) {
	first = enginetest.New(t)
	first.Run(`CREATE TABLE p (id int PRIMARY KEY, n int); CREATE TABLE c (p int ` + key + `); INSERT INTO p VALUES (1, 0), (2, 0); INSERT INTO c VALUES (2)`)
	return first, first.OnAnotherServer()
}

// In each case a transaction stays open while another server commits, and then commits itself.
func TestOfTwoWritesThatCrossTheLaterSeesTheOther(t *testing.T) {
	const (
		refers   = `REFERENCES p`
		cascades = `REFERENCES p ON DELETE CASCADE`
		deferred = `REFERENCES p INITIALLY DEFERRED`
		adopt    = `INSERT INTO c VALUES (1)`
		remove   = `DELETE FROM p WHERE id = 1`
		addKey   = `ALTER TABLE c ADD FOREIGN KEY (p) REFERENCES p`
	)
	for _, race := range []struct {
		key, open, meanwhile string
		commits              bool
	}{
		{refers, adopt, remove, false},
		{refers, remove, adopt, false},
		{deferred, adopt, remove, false},
		{deferred, remove, adopt, false},
		{refers, adopt, `UPDATE p SET id = 3 WHERE id = 1`, false},
		{refers, `UPDATE p SET id = 3 WHERE id = 1`, adopt, false},
		{refers, adopt, `TRUNCATE p, c`, false},
		{refers, adopt, `INSERT OVERWRITE p VALUES (2, 0)`, false},
		{refers, `INSERT OVERWRITE p VALUES (2, 0)`, adopt, false},
		{cascades, adopt, remove, false},
		{"", remove, adopt + `;` + addKey, false},
		{"", addKey, `DELETE FROM p WHERE id = 2`, false},
		{"", addKey, `INSERT INTO c VALUES (9)`, false},
		{"", `INSERT INTO c VALUES (9)`, addKey, false},
		{"", `DROP TABLE p`, addKey, false},
		{cascades, remove, adopt, true},
		{cascades, `WITH gone AS (` + remove + ` RETURNING id) TABLE gone`, adopt, true},
		{refers + ` DEFERRABLE`, `SET CONSTRAINTS c_p_fkey DEFERRED; INSERT INTO c VALUES (3); UPDATE p SET id = 3 WHERE id = 1`, `UPDATE p SET n = 1`, true},
		{refers, `TRUNCATE p, c`, adopt, true},
		{refers, adopt, `UPDATE p SET n = 1`, true},
		{refers, adopt, `INSERT INTO p VALUES (3, 0); DELETE FROM c; DELETE FROM p WHERE id = 2`, true},
		{refers, adopt, `INSERT OVERWRITE p VALUES (1, 1), (2, 1)`, true},
		{refers, remove, `INSERT INTO c VALUES (2)`, true},
	} {
		t.Run(race.key+"/"+race.open+"/"+race.meanwhile, func(t *testing.T) {
			first, second := family(t, race.key)
			first.Run(`BEGIN; ` + race.open)
			second.Run(race.meanwhile)
			err := first.Try(`COMMIT`)
			refused := sqlerr.Is(err, sqlerr.ForeignKeyViolation) || sqlerr.Is(err, sqlerr.SerializationFailure) || sqlerr.Is(err, sqlerr.DependentObjectsStillExist)
			if race.commits && err != nil || !race.commits && !refused {
				t.Fatalf("COMMIT gave %v", err)
			}
			if race.open != addKey {
				second.Holds(noOrphans)
			}
		})
	}
}

func TestADropConflictsWithAKeyAndAReferenceThatComeMeanwhile(t *testing.T) {
	for _, race := range []struct{ create, addKey string }{
		{`CREATE TABLE p (id int)`, `ALTER TABLE p ADD PRIMARY KEY (id)`},
		{`CREATE TABLE p (id int UNIQUE NOT ENFORCED)`, `ALTER TABLE p ALTER CONSTRAINT p_id_key ENFORCED`},
		{`CREATE TABLE delta."$W/p" (id int)`, `ALTER TABLE p ADD PRIMARY KEY (id)`},
		{`CREATE TABLE delta."$W/p" (id int)`, `ALTER TABLE delta."$W/p" ADD PRIMARY KEY (id)`},
	} {
		first := enginetest.Start(t, engine.Config{Warehouse: t.TempDir()})
		second := first.OnAnotherServer()
		first.Run(race.create)
		first.Run(`BEGIN; DROP TABLE p PURGE`)
		second.Run(race.addKey)
		second.Run(`CREATE TABLE c (p int REFERENCES p (id))`)
		if err := first.Try(`COMMIT`); !sqlerr.Is(err, sqlerr.SerializationFailure) {
			t.Fatalf("%s; %s: COMMIT gave %v", race.create, race.addKey, err)
		}
		second.Holds(noOrphans)
	}
}

func TestNoReaderEverSeesAnOrphan(t *testing.T) {
	first, second := family(t, `REFERENCES p ON DELETE CASCADE`)
	statements := []string{
		`INSERT INTO p VALUES (%d, 0) ON CONFLICT DO NOTHING`, `INSERT INTO c VALUES (%d)`, `INSERT INTO c VALUES (%d)`, `DELETE FROM p WHERE id = %d`,
		`SELECT %d / count(*) WHERE ` + noOrphans,
	}
	var clients sync.WaitGroup
	for i, c := range []*enginetest.Client{first, first.Another(), second, second.Another()} {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for range 40 {
				statement := fmt.Sprintf(statements[random.IntN(len(statements))], 1+random.IntN(3))
				if err := c.Try(statement); err != nil && !sqlerr.Is(err, sqlerr.ForeignKeyViolation) {
					t.Errorf("%s: %v", statement, err)
				}
			}
		})
	}
	clients.Wait()
	first.Holds(noOrphans)
}
