package objectstore

import (
	"context"
	"slices"
	"strings"
	"time"
)

// localProber is the Prober of a folder on a disk.
type localProber struct {
	folder Location
	found  []Object
	// failed leaves the error to the listing, which knows what it means.
	failed bool
}

func probeFolder(ctx context.Context, folder Location, options ListOptions) (found []Object, accepted bool) {
	if options.Probe == nil || ctx.Err() != nil {
		return nil, false
	}
	p := &localProber{folder: folder}
	if !options.Probe(p) || p.failed {
		return nil, false
	}
	slices.SortFunc(p.found, func(a, b Object) int { return strings.Compare(a.Location.path, b.Location.path) })
	return p.found, true
}

func (p *localProber) Find(name string) (Object, bool) {
	at := p.folder
	at.path += "/" + name
	facts, err := statPath(at.path)
	if err != nil || !facts.regular {
		p.failed = p.failed || err != nil && !isMissing(err)
		return Object{}, false
	}
	object := facts.describe(at)
	p.found = append(p.found, object)
	return object, true
}

func (p *localProber) Changed() time.Time {
	facts, err := statPath(p.folder.path)
	if err != nil {
		p.failed = true
		return time.Time{}
	}
	return facts.changed
}
