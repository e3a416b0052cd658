// Package users keeps the users file: for each name, a SCRAM-SHA-256 verifier
// in PostgreSQL's notation, and rights by schema. It never holds a password.
package users

import (
	"bytes"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/xdg-go/scram"

	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Iterations is PostgreSQL's default cost of a verifier.
const Iterations = 4096

// SaltBytes is the length of a verifier's salt.
const SaltBytes = 16

// User is one entry of the file.
type User struct {
	Verifier string `json:"verifier"`
	rights.Rights
}

// File maps names to users.
type File map[string]User

// Load reads and checks a users file.
func Load(path string) (File, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, sqlerr.New(sqlerr.ConfigFileError, "could not read the users file: %w", err)
	}
	file := File{}
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&file); err != nil {
		return nil, sqlerr.New(sqlerr.ConfigFileError, "invalid users file %q: %w", path, err)
	}
	for name, user := range file {
		if _, ok := user.Credentials(); !ok {
			return nil, sqlerr.New(sqlerr.ConfigFileError, "user %q in %q has no SCRAM-SHA-256 verifier", name, path).
				WithHint("Set the password with deltasql user add.")
		}
	}
	return file, nil
}

// LoadRights reads only the rights.
func LoadRights(path string) (map[string]rights.Rights, error) {
	file, err := Load(path)
	granted := make(map[string]rights.Rights, len(file))
	for name, user := range file {
		granted[name] = user.Rights
	}
	return granted, err
}

// Save replaces the file in one step, readable by its owner alone.
func (f File) Save(path string) error {
	content, err := json.MarshalIndent(f, "", "  ")
	if err != nil {
		return err
	}
	staged, err := os.CreateTemp(filepath.Dir(path), ".users-*")
	if err != nil {
		return err
	}
	defer os.Remove(staged.Name())
	defer staged.Close()
	if _, err := staged.Write(append(content, '\n')); err != nil {
		return err
	}
	if err := staged.Sync(); err != nil {
		return err
	}
	if err := staged.Close(); err != nil {
		return err
	}
	return os.Rename(staged.Name(), path)
}

// NewVerifier derives what the file holds from a password.
func NewVerifier(password string) (string, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// As in PostgreSQL, a password that SASLprep refuses counts as it is.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return "", err
		}
	}
	salt := make([]byte, SaltBytes)
	if _, err := rand.Read(salt); err != nil {
		return "", err
	}
	keys, err := client.GetStoredCredentialsWithError(scram.KeyFactors{Salt: string(salt), Iters: Iterations})
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("SCRAM-SHA-256$%d:%s$%s:%s", Iterations, encode(salt), encode(keys.StoredKey), encode(keys.ServerKey)), err
}

var verifierPattern = regexp.MustCompile(`^SCRAM-SHA-256\$(\d{1,8}):([^$]+)\$([^:]+):(.+)$`)

// Credentials reads the user's verifier.
func (u User) Credentials() (scram.StoredCredentials, bool) {
	match := verifierPattern.FindStringSubmatch(u.Verifier)
	if match == nil {
		return scram.StoredCredentials{}, false
	}
	iterations, _ := strconv.Atoi(match[1])
	var parts [3][]byte
	for i := range parts {
		var err error
		if parts[i], err = base64.StdEncoding.DecodeString(match[i+2]); err != nil {
			return scram.StoredCredentials{}, false
		}
	}
	factors := scram.KeyFactors{Salt: string(parts[0]), Iters: iterations}
	return scram.StoredCredentials{KeyFactors: factors, StoredKey: parts[1], ServerKey: parts[2]}, true
}
