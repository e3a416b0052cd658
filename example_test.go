package deltasql_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltasql/deltasql"
)

func Example() {
	db, err := sql.Open("deltasql", "memory://")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(`CREATE TABLE people AS SELECT 1 AS id, 'Bob' AS name`); err != nil {
		log.Fatal(err)
	}
	if _, err := db.Exec(`UPDATE people SET name = $1 WHERE id = $2`, "Robert", 1); err != nil {
		log.Fatal(err)
	}
	var before, after string
	err = db.QueryRow(`SELECT old.name, new.name FROM people VERSION AS OF 0 old JOIN people new USING (id)`).Scan(&before, &after)
	fmt.Println(before, after, err)
	// Output: Bob Robert <nil>
}

func ExampleNewConnector() {
	connector, err := deltasql.NewConnector(deltasql.Config{
		Warehouse:   "memory://",
		MemoryLimit: 256 << 20,
		Threads:     2,
		Settings:    map[string]string{"TimeZone": "Europe/Istanbul"},
	})
	if err != nil {
		log.Fatal(err)
	}
	db := sql.OpenDB(connector)
	defer db.Close()
	var noon string
	err = db.QueryRow(`SELECT TIMESTAMPTZ '2026-06-01 09:00 UTC'::text`).Scan(&noon)
	fmt.Println(noon, err)
	// Output: 2026-06-01 12:00:00+03 <nil>
}

func ExampleError() {
	db, err := sql.Open("deltasql", "memory://")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	_, err = db.Exec(`SELECT * FROM nowhere`)
	if failure, ok := errors.AsType[*deltasql.Error](err); ok {
		fmt.Println(failure.Code, failure.Message)
	}
	// Output: 42P01 relation "nowhere" does not exist
}

// Arrow records come out of one statement and go into another. The key makes a retry harmless.
func ExampleWrite() {
	ctx := context.Background()
	db, err := sql.Open("deltasql", "memory://")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	conn, err := db.Conn(ctx)
	if err != nil {
		log.Fatal(err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, `CREATE TABLE stock AS SELECT 1 AS id, 5 AS units`); err != nil {
		log.Fatal(err)
	}
	for range 2 {
		records, err := deltasql.QueryArrow(ctx, conn, `SELECT id, 10 AS units FROM generate_series(1, 3) id`)
		if err != nil {
			log.Fatal(err)
		}
		options := deltasql.WriteOptions{Sources: map[string]array.RecordReader{"delivery": records}, AppID: "deliveries", AppVersion: 7}
		result, err := deltasql.Write(ctx, conn, options, `
			MERGE INTO stock s USING delivery d ON s.id = d.id
			WHEN MATCHED THEN UPDATE SET units = s.units + d.units
			WHEN NOT MATCHED THEN INSERT *`)
		records.Release()
		fmt.Printf("%+v %v\n", result, err)
	}
	// Output:
	// {Version:1 Inserted:2 Updated:1 Deleted:0 Skipped:false} <nil>
	// {Version:-1 Inserted:0 Updated:0 Deleted:0 Skipped:true} <nil>
}
