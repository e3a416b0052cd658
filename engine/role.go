package engine

import (
	"context"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/access"
	"github.com/deltasql/deltasql/engine/settings"
	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/txn"
)

func (s *Session) sessionUser() string { return s.settings.Text(settings.SessionAuthorization) }

// currentUser is the role whose privileges the connection's statements have.
func (s *Session) currentUser() string {
	if role := s.settings.Text(settings.Role); role != settings.NoRole {
		return role
	}
	return s.sessionUser()
}

// isAdmin is about the current role.
func (s *Session) isAdmin() bool { return s.settings.Bool(settings.IsSuperuser) }

// currentPrincipal fails once the connection may no longer be the role that it has set.
func (s *Session) currentPrincipal(ctx context.Context) (txn.Principal, error) {
	user := s.currentUser()
	if user == s.config.User {
		return s.principal(ctx, nil, user, s.config.Rights), nil
	}
	m := s.newMoment(ctx)
	state, err := m.state()
	if err != nil {
		return txn.Principal{}, err
	}
	roles := access.Directory{State: state, Logins: m.logins}
	if roles.Find(user) != nil || !roles.Subject(s.sessionUser()).MayBecome(user) {
		return txn.Principal{}, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to act as role %q", user).WithHint("Use RESET ROLE.")
	}
	return s.principal(ctx, m, user, m.logins.rightsOf(user, !state.Role(user).Group && user != catalog.DatabaseOwner)), nil
}

// assume is SET ROLE or SET SESSION AUTHORIZATION, and for the value "", their RESET. It reads the catalog through a fork.
func (s *Session) assume(ctx context.Context, fork *txn.Reader, setting, value string, local bool) error {
	sessionUser, role := s.sessionUser(), value
	switch {
	case setting == settings.SessionAuthorization && value == "":
		sessionUser = s.config.User
	case setting == settings.SessionAuthorization:
		sessionUser = value
	}
	if setting == settings.SessionAuthorization || value == "" {
		role = settings.NoRole
	}
	user := role
	if role == settings.NoRole {
		user = sessionUser
	}
	admin := s.config.Rights.Admin
	if user != s.config.User || sessionUser != s.config.User {
		state, err := fork.LatestState(ctx)
		if err != nil {
			return err
		}
		roles := access.Directory{State: state, Logins: s.newLogins()}
		if err := s.checkMayAssume(roles, setting, sessionUser, user); err != nil && value != "" {
			return err
		}
		admin = roles.Rights(user).IsAdmin()
	}
	if setting == settings.SessionAuthorization {
		s.settings.Assume(setting, sessionUser, local)
	}
	s.settings.Assume(settings.Role, role, local)
	s.settings.Assume(settings.IsSuperuser, settings.OnOff(admin), local)
	return nil
}

func (s *Session) checkMayAssume(roles access.Directory, setting, sessionUser, user string) error {
	switch {
	case roles.Find(user) != nil:
		return sqlerr.New(sqlerr.InvalidParameterValue, "role %q does not exist", user)
	case setting == settings.SessionAuthorization && !s.config.Rights.Admin:
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set session authorization %q", user)
	case !roles.Subject(sessionUser).MayBecome(user):
		return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied to set role %q", user)
	}
	return nil
}
