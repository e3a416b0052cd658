package objectstore_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/sql"
	"github.com/deltasql/deltasql/tests/testkit/sqltest"
)

// A vault is a kind of store that opens to a password, and keeps its objects in memory.
const vaultScheme objectstore.Scheme = "vault"

var vaultContents *objectstore.Memory

type vaultSettings struct{ Password string }

func (vaultSettings) Scheme() objectstore.Scheme { return vaultScheme }

func (s vaultSettings) Open() (objectstore.Store, error) { return s.vault(), nil }

func (s vaultSettings) vault() objectstore.Store {
	return objectstore.Router(func(objectstore.Location, objectstore.Access) (objectstore.Store, error) {
		if s.Password != "sesame" {
			return nil, sqlerr.New(sqlerr.InvalidAuthorization, "the vault is locked")
		}
		return vaultContents, nil
	})
}

func init() {
	objectstore.Register(objectstore.Kind{
		Scheme:         vaultScheme,
		Aliases:        []objectstore.Scheme{"safe"},
		HasBuckets:     true,
		CostlyRequests: true,
		MaxKeyBytes:    200,
		Open:           vaultSettings{}.vault,
		NewSettings:    func() objectstore.Settings { return &vaultSettings{} },
		ReadSecret: func(options []sql.Option) (objectstore.Settings, error) {
			if len(options) != 1 || options[0].Name != "password" {
				return nil, sqlerr.New(sqlerr.SyntaxError, "a vault takes a PASSWORD")
			}
			return vaultSettings{options[0].Value()}, nil
		},
	})
}

func TestARegisteredStoreHoldsTables(t *testing.T) {
	vaultContents = objectstore.NewMemory()
	c := sqltest.Open(t)
	c.Exec(
		`CREATE SECRET (TYPE vault, PASSWORD 'sesame', SCOPE 'vault://lake')`,
		`CREATE TABLE delta."vault://lake/t" (n int)`,
		`INSERT INTO delta."vault://lake/t" VALUES (1), (2), (3)`,
		`DELETE FROM delta."safe://lake/t" WHERE n = 2`)
	c.Expect(`SELECT n FROM delta."safe://lake/t" ORDER BY n`, "1; 3")
	_, err := vaultContents.Stat(t.Context(), parse(t, "vault://lake/t/_delta_log/00000000000000000002.json"))
	must(t, err)

	c.Refuses(`TABLE delta."vault://elsewhere/t"`, "28000", "locked")
	c.Another().Refuses(`TABLE delta."vault://lake/t"`, "28000", "locked")
	c.Refuses(`CREATE SECRET other (TYPE vault, PASSWORD 'x', SCOPE 's3://bucket')`, "22023", "VAULT settings cannot apply")
	c.Refuses(`CREATE SECRET other (TYPE cellar)`, "0A000", "s3 or vault")
	if err := objectstore.CheckLength(parse(t, "vault://lake/"+strings.Repeat("k", 201))); err == nil {
		t.Error("a key above the kind's limit is accepted")
	}
}

func TestSettingsAreDecodedByTheirPrefix(t *testing.T) {
	vaultContents = objectstore.NewMemory()
	settings := objectstore.NewSettings("safe://lake")
	must(t, json.Unmarshal([]byte(`{"password": "sesame"}`), settings))
	stores, err := objectstore.NewStores().With(parse(t, "safe://lake"), settings)
	must(t, err)
	must(t, objectstore.Put(t.Context(), stores, parse(t, "vault://lake/x"), nil))
	if scheme := objectstore.NewSettings("").Scheme(); scheme != objectstore.DefaultScheme {
		t.Errorf("settings without a prefix are for %q", scheme)
	}
}
