package jsontext

// Step goes down to an object's member, or to an array's element from 0.
type Step struct {
	Key     string
	Index   int
	IsIndex bool
}

// branch is a place in documents. Those that are wanted form the tree of a Picker's paths.
type branch struct {
	isWanted bool
	number   int
	members  []namedBranch
	elements map[int]*branch
	// leads are those of an earlier object here, and others is the place of the elements that are not wanted.
	leads  []lead
	others *branch
}

type namedBranch struct {
	key string
	*branch
}

func (b *branch) member(key string) *branch {
	for _, m := range b.members {
		if len(m.key) == len(key) && (key == "" || m.key[0] == key[0]) && m.key == key {
			return m.branch
		}
	}
	return nil
}

// Picker checks a document and finds what lies at any number of paths, in one pass. The zero Picker has no paths.
type Picker struct {
	checker
	root branch
}

// Add returns the number under which Found gives what lies at a path.
func (p *Picker) Add(path []Step) int {
	if p.found == nil {
		p.found = []string{""}
	}
	at := &p.root
	for _, step := range path {
		at.isWanted = true
		at = p.follow(at, step)
	}
	at.isWanted = true
	return at.number
}

func (p *Picker) follow(from *branch, step Step) *branch {
	next := from.member(step.Key)
	if step.IsIndex {
		next = from.elements[step.Index]
	}
	if next != nil {
		return next
	}
	next = &branch{number: len(p.found)}
	p.found = append(p.found, "")
	switch {
	case !step.IsIndex:
		from.members = append(from.members, namedBranch{step.Key, next})
	case from.elements == nil:
		from.elements = map[int]*branch{step.Index: next}
	default:
		from.elements[step.Index] = next
	}
	return next
}

// Pick reads a document, and reports whether it is regular: one on which all
// rules for paths agree. It is valid, starts without a blank, has no illegal escape or huge number,
// repeats no key of a path, and has an array wherever a path has an index.
func (p *Picker) Pick(doc string) (regular bool) {
	for i := range p.found {
		p.found[i] = ""
	}
	p.HasEscapes, p.hasHugeNumber, p.ambiguous = false, false, false
	_, end := Token(doc, p.value(doc, 0, 0, &p.root))
	return end == len(doc) && !p.ambiguous && !p.hasHugeNumber && (!p.HasEscapes || IllegalEscape(doc) == "")
}

// Found returns what the last document, which was regular, has at a path; or "".
func (p *Picker) Found(path int) string { return p.found[path] }
