package main

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/deltasql/deltasql/server/users"
)

func addUser(t *testing.T, path string, args ...string) error {
	password := filepath.Join(t.TempDir(), "password")
	if err := os.WriteFile(password, []byte("secret\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	typed, err := os.Open(password)
	if err != nil {
		t.Fatal(err)
	}
	defer typed.Close()
	defer func(stdin *os.File) { os.Stdin = stdin }(os.Stdin)
	os.Stdin = typed
	return run(slices.Concat([]string{"user", "add", "--users", path}, args))
}

func TestARightThatWouldGrantNothingIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.json")
	for _, schemas := range []string{"gold.daily", "gold.*", `"gold"."daily"`, "gold*", "Gold", "", "gold,", "a,,b", "a b", `"a`, `"*"`, "s3://lake"} {
		for _, flag := range []string{"--read", "--write"} {
			if err := addUser(t, path, "cy", "--read", "public", flag, schemas); !errors.As(err, &usageError{}) {
				t.Errorf("%s %q gave %v", flag, schemas, err)
			}
		}
	}
	if err := addUser(t, path, "", "--admin"); err == nil {
		t.Error("a user without a name was added")
	}
	if _, err := os.Stat(path); err == nil {
		t.Error("the file was written")
	}
}

func TestRightsAreStoredAsMeant(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.json")
	t.Setenv("DELTASQL_WRITE", `"a,b",c`)
	if err := addUser(t, path, "cy", "--read", `gold, my-data,"Raw.""v2"""`, "--read", "*"); err != nil {
		t.Fatal(err)
	}
	file, err := users.Load(path)
	got := file["cy"]
	if err != nil || !slices.Equal(got.Read, []string{"gold", "my-data", `Raw."v2"`, "*"}) || !slices.Equal(got.Write, []string{"a,b", "c"}) {
		t.Errorf("stored %+v, %v", got.Rights, err)
	}
}

func TestAnAdministratorIsNotKeptAgainstTheFlag(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.json")
	if err := errors.Join(addUser(t, path, "ops", "--admin"), addUser(t, path, "ops")); err != nil {
		t.Fatal(err)
	}
	if file, err := users.Load(path); err != nil || !file["ops"].Admin {
		t.Errorf("a new password left %+v, %v", file, err)
	}
	if err := addUser(t, path, "ops", "--admin=false"); err == nil {
		t.Error("--admin=false was accepted, and changed nothing")
	}
}

func TestTheCommandMayComeFromItsVariable(t *testing.T) {
	t.Setenv("DELTASQL_COMMAND", "CREATE TABLE t (a int, b int)")
	warehouse := t.TempDir()
	if err := run([]string{"sql", "--warehouse", warehouse}); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(warehouse, "t")); err != nil {
		t.Error(err)
	}
}
