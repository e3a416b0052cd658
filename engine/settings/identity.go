package settings

import (
	"maps"
	"slices"
	"strings"
)

// NoRole is the value of Role while the session's user acts for themselves.
const NoRole = "none"

// identity is the settings that say who the connection is. Only the engine can judge them, and RESET ALL leaves them.
var identity = []string{Role, SessionAuthorization, IsSuperuser}

// Identity returns Role or SessionAuthorization for a name that a user gave, or else "".
func Identity(name string) string {
	if name = strings.ToLower(name); name == Role || name == SessionAuthorization {
		return name
	}
	return ""
}

// Assume is Set for a value that the engine has allowed to Role, SessionAuthorization or IsSuperuser.
func (s *Settings) Assume(name, value string, local bool) { s.store(name, value, local) }

// identityOf returns a copy of some values without the other settings.
func identityOf(values map[string]string) map[string]string {
	kept := map[string]string{}
	maps.Copy(kept, values)
	maps.DeleteFunc(kept, func(name, _ string) bool { return !slices.Contains(identity, name) })
	return kept
}
