package txn_test

import (
	"testing"
	"testing/synctest"
)

func TestEveryFailedRequestOfMaintenanceLeavesAWholeTable(t *testing.T) {
	const setUp = `CREATE TABLE t TBLPROPERTIES ('delta.checkpointInterval' = '2', 'delta.enableDeletionVectors' = 'true')
		AS SELECT i AS id, i % 2 AS p FROM generate_series(1, 6) g(i)`
	for _, statement := range []string{
		`OPTIMIZE t`, `OPTIMIZE t ZORDER BY (id, p)`, `REORG TABLE t APPLY (PURGE)`, `RESTORE t TO VERSION AS OF 0`,
		`OPTIMIZE t; SET deltasql.retention_check = off; VACUUM t RETAIN 0 HOURS`,
	} {
		t.Run(statement, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				failEachRequest(t, setUp+`; OPTIMIZE t; UPDATE t SET p = 5 WHERE id = 2`, statement)
			})
		})
	}
}
