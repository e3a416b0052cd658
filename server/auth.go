package server

import (
	"crypto/sha256"

	"github.com/jackc/pgproto3/v2"
	"github.com/xdg-go/scram"

	"github.com/deltasql/deltasql/engine/rights"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/server/users"
)

const scramMechanism = "SCRAM-SHA-256"

func (c *conn) authenticate(name string) (rights.Rights, error) {
	if c.server.UsersFile == "" {
		return rights.Rights{Admin: true}, nil
	}
	file, err := users.Load(c.server.UsersFile)
	if err != nil {
		c.server.Logger.Error("logins are refused", "error", err)
		return rights.Rights{}, sqlerr.New(sqlerr.ConfigFileError, "the server cannot read its users file")
	}
	credentials, exists := file[name].Credentials()
	if !exists {
		// The exchange goes on as for a real user, so that it does not tell who exists.
		decoy := sha256.Sum256([]byte(c.server.secret + name))
		factors := scram.KeyFactors{Salt: string(decoy[:users.SaltBytes]), Iters: users.Iterations}
		credentials = scram.StoredCredentials{KeyFactors: factors, StoredKey: decoy[:], ServerKey: decoy[:]}
	}
	proven, err := c.exchangeSCRAM(credentials)
	if err == nil && (!proven || !exists) {
		err = sqlerr.New(sqlerr.InvalidPassword, "password authentication failed for user %q", name)
	}
	return file[name].Rights, err
}

func (c *conn) exchangeSCRAM(credentials scram.StoredCredentials) (proven bool, err error) {
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	if err != nil {
		return false, err
	}
	conversation := server.NewConversation()

	message, err := c.challenge(&pgproto3.AuthenticationSASL{AuthMechanisms: []string{scramMechanism}}, pgproto3.AuthTypeSASL)
	if err != nil {
		return false, err
	}
	first, ok := message.(*pgproto3.SASLInitialResponse)
	if !ok || first.AuthMechanism != scramMechanism {
		return false, violation("expected a %s response", scramMechanism)
	}
	salted, err := conversation.Step(string(first.Data))
	if err != nil {
		return false, violation("malformed SCRAM message")
	}

	message, err = c.challenge(&pgproto3.AuthenticationSASLContinue{Data: []byte(salted)}, pgproto3.AuthTypeSASLContinue)
	if err != nil {
		return false, err
	}
	proof, ok := message.(*pgproto3.SASLResponse)
	if !ok {
		return false, violation("expected a %s response", scramMechanism)
	}
	signature, _ := conversation.Step(string(proof.Data))
	if conversation.Valid() {
		c.send(&pgproto3.AuthenticationSASLFinal{Data: []byte(signature)})
	}
	return conversation.Valid(), nil
}

// challenge names the step, or pgproto3 would read the reply as a password.
func (c *conn) challenge(request pgproto3.BackendMessage, step uint32) (pgproto3.FrontendMessage, error) {
	c.send(request)
	if err := c.flush(); err != nil {
		return nil, err
	}
	if err := c.in.backend.SetAuthType(step); err != nil {
		return nil, err
	}
	return c.in.receive()
}
