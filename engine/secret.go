package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/deltasql/deltasql/engine/command"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore/s3store"
	"github.com/deltasql/deltasql/sql"
)

const defaultSecretName = "default"

// secret is one connection's keys to an S3 prefix. It is never stored or shown.
type secret struct {
	name, scope string
	settings    s3store.Settings
}

func (s *Session) secretCommand(statement sql.Statement) *command.Command {
	switch st := statement.(type) {
	case *sql.CreateSecret:
		return command.Tagged("CREATE SECRET", func(context.Context) error { return s.createSecret(st) })
	case *sql.DropSecret:
		return command.Tagged("DROP SECRET", func(context.Context) error {
			others := s.secretsWithout(st.Name)
			if len(others) == len(s.secrets) && !st.IfExists {
				return sqlerr.New(sqlerr.UndefinedObject, "secret %q does not exist", st.Name)
			}
			return s.useSecrets(others)
		})
	}
	return nil
}

func (s *Session) secretsWithout(name string) []secret {
	return slices.DeleteFunc(slices.Clone(s.secrets), func(held secret) bool { return held.name == name })
}

func (s *Session) createSecret(create *sql.CreateSecret) error {
	if !s.config.Rights.Admin {
		return sqlerr.New(sqlerr.InsufficientPrivilege, "only an administrator may create a secret")
	}
	created, err := readSecret(create)
	if err != nil {
		return err
	}
	others := s.secretsWithout(created.name)
	switch {
	case len(others) == len(s.secrets), create.OrReplace:
		return s.useSecrets(append(others, created))
	case create.IfNotExists:
		return nil
	}
	return sqlerr.New(sqlerr.DuplicateObject, "secret %q already exists", created.name)
}

func readSecret(create *sql.CreateSecret) (created secret, err error) {
	created.name = cmp.Or(create.Name, defaultSecretName)
	s3, kind, useSSL := &created.settings, "s3", true
	texts := map[string]*string{
		"type": &kind, "scope": &created.scope, "key_id": &s3.AccessKeyID, "secret": &s3.SecretAccessKey,
		"session_token": &s3.SessionToken, "region": &s3.Region, "endpoint": &s3.Endpoint, "url_style": &s3.Addressing,
	}
	flags := map[string]*bool{"use_ssl": &useSSL, "anonymous": &s3.Anonymous}
	for _, option := range create.Options {
		if field, ok := texts[option.Name]; ok {
			*field = option.Value()
		} else if flag, ok := flags[option.Name]; !ok {
			return created, sqlerr.New(sqlerr.SyntaxError, "option %q of a secret is not recognized", option.Name).
				WithHint("The options are KEY_ID, SECRET, SESSION_TOKEN, REGION, ENDPOINT, URL_STYLE, USE_SSL, ANONYMOUS and SCOPE.")
		} else if *flag, err = option.Bool(); err != nil {
			return created, err
		}
	}
	if !strings.EqualFold(kind, "s3") {
		return created, sqlerr.Unsupported("a secret of another TYPE than s3")
	}
	if s3.Addressing == "vhost" {
		s3.Addressing = "virtual"
	}
	if s3.Endpoint != "" && !strings.Contains(s3.Endpoint, "://") {
		s3.Endpoint = map[bool]string{true: "https://", false: "http://"}[useSSL] + s3.Endpoint
	}
	return created, nil
}

func (s *Session) useSecrets(secrets []secret) (err error) {
	s3 := s.engine.s3
	for _, held := range secrets {
		if s3, err = withStorage(s3, held.scope, held.settings); err != nil {
			return err
		}
	}
	s.secrets, s.store = secrets, s.engine.newStore(s3)
	return nil
}
