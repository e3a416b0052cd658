package acl

import (
	"slices"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
)

// Public is the grantee that stands for every role.
const Public = ""

// Item is what one role has granted to another.
type Item struct {
	Grantee    string `json:"to"`
	Grantor    string `json:"by"`
	Privileges Set    `json:"privileges"`
	// Options are the privileges that the grantee may grant in turn.
	Options Set `json:"options,omitempty"`
}

// List has at most one item for each grantee and grantor. It is immutable.
type List []Item

func (l List) index(item Item) int {
	return slices.IndexFunc(l, func(i Item) bool { return i.Grantee == item.Grantee && i.Grantor == item.Grantor })
}

// With returns a list, which is never nil, that has more.
func (l List) With(items ...Item) List {
	more := append(List{}, l...)
	for _, item := range items {
		if i := more.index(item); i >= 0 {
			more[i].Privileges |= item.Privileges
			more[i].Options |= item.Options
		} else if item.Privileges != 0 {
			more = append(more, item)
		}
	}
	return more
}

// Without returns a list that lacks an item's privileges and its options.
func (l List) Without(item Item) List {
	less := slices.Clone(l)
	if i := less.index(item); i >= 0 {
		less[i].Privileges &^= item.Privileges
		less[i].Options &^= item.Privileges | item.Options
	}
	return List{}.With(less...)
}

// Held returns what the items give to the roles that match.
func (l List) Held(matches func(grantee string) bool) (privileges, options Set) {
	for _, item := range l {
		if matches(item.Grantee) {
			privileges |= item.Privileges
			options |= item.Options
		}
	}
	return privileges, options
}

// Options returns what a role itself may grant.
func (l List) Options(role string) Set {
	_, options := l.Held(func(grantee string) bool { return grantee == role })
	return options
}

// Supported returns what a chain of grant options leads to, from the owner or, for a column, from its table's list.
func (l List) Supported(owner string, table List) List {
	reached := List{}
	for {
		next := List{}
		for _, item := range l {
			if item.Grantor != owner {
				options := reached.Options(item.Grantor) | table.Options(item.Grantor)
				item.Privileges &= options
				item.Options &= options
			}
			if item.Privileges != 0 {
				next = append(next, item)
			}
		}
		if slices.Equal(next, reached) {
			return next
		}
		reached = next
	}
}

// Mentions reports whether a role is a grantee or a grantor.
func (l List) Mentions(role string) bool {
	return slices.ContainsFunc(l, func(item Item) bool { return item.Grantee == role || item.Grantor == role })
}

// Renamed puts one role in the place of another.
func (l List) Renamed(from, to string) List {
	if !l.Mentions(from) {
		return l
	}
	items := slices.Clone(l)
	for i := range items {
		if items[i].Grantee == from {
			items[i].Grantee = to
		}
		if items[i].Grantor == from {
			items[i].Grantor = to
		}
	}
	return List{}.With(items...)
}

// Except leaves out what was granted to a role.
func (l List) Except(grantee string) List {
	return slices.DeleteFunc(slices.Clone(l), func(item Item) bool { return item.Grantee == grantee })
}

// Same reports whether two lists have the same items, in any order.
func (l List) Same(other List) bool {
	return len(l) == len(other) && !slices.ContainsFunc(l, func(item Item) bool { return !slices.Contains(other, item) })
}

// String spells the item as an aclitem, such as ana=r*w/ops.
func (i Item) String() string {
	return quoted(i.Grantee) + "=" + string(i.Privileges.spell(i.Options)) + "/" + quoted(i.Grantor)
}

func needsQuotes(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
}

func quoted(role string) string {
	if !strings.ContainsFunc(role, needsQuotes) {
		return role
	}
	return `"` + strings.ReplaceAll(role, `"`, `""`) + `"`
}

// cutRole reads a role's name, up to a byte that stands outside quotes.
func cutRole(text string, end byte) (role, rest string, found bool) {
	var name []byte
	inQuotes := false
	for i := 0; i < len(text); i++ {
		switch {
		case inQuotes && strings.HasPrefix(text[i:], `""`):
			name = append(name, '"')
			i++
		case text[i] == '"':
			inQuotes = !inQuotes
		case text[i] == end && !inQuotes:
			return string(name), text[i+1:], true
		default:
			name = append(name, text[i])
		}
	}
	return string(name), "", false
}

// ParseItem reads an aclitem.
func ParseItem(text string) (item Item, err error) {
	grantee, rest, assigned := cutRole(text, '=')
	spelled, grantor, _ := strings.Cut(rest, "/")
	if !assigned || grantor == "" {
		return item, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type aclitem: %q", text)
	}
	item.Grantee = grantee
	item.Grantor, _, _ = cutRole(grantor, 0)
	item.Privileges, item.Options, err = parseLetters(spelled)
	return item, err
}
