package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/deltasql/deltasql/catalog"
	"github.com/deltasql/deltasql/catalog/access"
	"github.com/deltasql/deltasql/engine/rights"
)

// logins is the access.Logins of one statement. It reads the users file once, and only for another user
// than the connection's, whose rights are those of the login. If that fails, the others have none.
type logins struct {
	session *Session
	loading sync.Once
	others  map[string]rights.Rights
	failure error
}

func (s *Session) newLogins() *logins { return &logins{session: s} }

func (l *logins) file() map[string]rights.Rights {
	l.loading.Do(func() {
		if users := l.session.engine.config.Users; users != nil {
			l.others, l.failure = users()
		}
	})
	return l.others
}

// Names implements access.Logins.
func (l *logins) Names() []string {
	return slices.AppendSeq([]string{l.session.config.User}, maps.Keys(l.file()))
}

// Rights implements access.Logins.
func (l *logins) Rights(name string, mayLogIn bool) access.Rights { return l.rightsOf(name, mayLogIn) }

func (l *logins) rightsOf(name string, mayLogIn bool) rights.Rights {
	if s := l.session; name == s.config.User || mayLogIn && s.engine.config.Users == nil {
		return s.config.Rights
	}
	return l.file()[name]
}

// hasOwnRights reports whether an owner is a group or a login, as anybody is without a users file.
func (l *logins) hasOwnRights(state *catalog.State, owner string) bool {
	if s := l.session; owner == s.config.User || s.engine.config.Users == nil || state.Role(owner).Group {
		return true
	}
	_, isLogin := l.file()[owner]
	return isLogin
}
