package catalog

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/deltasql/deltasql/objectstore"
)

// manifestFolder tells Hive and Presto which files a table has, so it goes with the log.
const manifestFolder = "_symlink_format_manifest"

// stage is how far a dropped table has gone.
type stage string

const (
	// leaving tables may still have their log in place.
	leaving stage = "leaving"
	// kept tables can be restored.
	kept stage = "kept"
	// superseded tables were restored elsewhere, and stay for the queries that are reading them.
	superseded stage = "superseded"
	// expired tables are being deleted.
	expired stage = "expired"
)

// Dropped is a table that has lost its name. It is immutable.
type Dropped struct {
	ID    string    `json:"id"`
	Table *Relation `json:"table"`
	At    time.Time `json:"at"`
	// Until is when its files may go.
	Until time.Time `json:"until"`
	Stage stage     `json:"stage"`
	// Order says which of two tables of one name was dropped later, whatever their servers' clocks said.
	Order int64 `json:"order"`
	// Sequences are those that its columns owned.
	Sequences []*Object `json:"sequences,omitempty"`
	// Partitions are its own, parents first.
	Partitions []*Relation `json:"partitions,omitempty"`
	// staged is lost when the record is stored.
	staged bool
}

// DropTable takes a table's name, and has Commit take its log away. Its files stay for the retention,
// unless it has a LOCATION: then nothing is touched. The ID is the one in the table's log.
func (s *State) DropTable(table *Relation, tableID string, retention time.Duration) Change {
	record := *table
	now := time.Now().UTC()
	record.TableID = tableID
	d := &Dropped{ID: uuid.NewString(), Table: &record, At: now, Until: now.Add(retention), Stage: leaving, staged: true}
	d.Partitions = s.PartitionsUnder(table)
	d.Sequences = s.SequencesOf(table.Name)
	for _, earlier := range s.dropped {
		d.Order = max(d.Order, earlier.Order+1)
	}
	if !d.ownsFiles() {
		d.Stage = kept
	}
	return Change{before: table, dropped: d}
}

// Staged reports whether the table was dropped by the transaction whose state this is from.
func (d *Dropped) Staged() bool { return d.staged }

func (d *Dropped) root() objectstore.Location { return d.Table.Location }
func (d *Dropped) parking() parking           { return parking{d.root(), d.ID} }
func (d *Dropped) ownsFiles() bool            { return d.Table.Origin != External }
func (d *Dropped) purged() bool               { return !d.Until.After(d.At) }

func (d *Dropped) reaches(next stage) Change {
	later := *d
	later.Stage = next
	return Change{dropped: &later}
}

// Dropped lists the tables that can be restored, the last one dropped first.
func (s *State) Dropped() []*Dropped {
	restorable := slices.DeleteFunc(slices.Collect(maps.Values(s.dropped)), func(d *Dropped) bool {
		return d.Stage != leaving && d.Stage != kept || d.purged() || time.Now().After(d.Until)
	})
	slices.SortFunc(restorable, func(a, b *Dropped) int { return cmp.Or(cmp.Compare(b.Order, a.Order), b.At.Compare(a.At)) })
	return restorable
}

// droppedAt lists the dropped tables whose files are under a root.
func (s *State) droppedAt(root objectstore.Location) []*Dropped {
	var found []*Dropped
	for _, d := range s.dropped {
		if d.root() == root && d.ownsFiles() {
			found = append(found, d)
		}
	}
	return found
}

func (s *State) leavingAt(root objectstore.Location) *Dropped {
	for _, d := range s.dropped {
		if d.root() == root && d.Stage == leaving {
			return d
		}
	}
	return nil
}

// PurgeCopies returns the changes that end the retention of the files that a table was restored from.
func (s *State) PurgeCopies(tableID string) []Change {
	var changes []Change
	for _, d := range s.dropped {
		if d.Stage == superseded && d.Table.TableID == tableID {
			changes = append(changes, d.reaches(expired))
		}
	}
	return changes
}

// depart parks a dropped table's log and notes which files are its own, or deletes both.
// The caller holds the folder.
func (c *Catalog) depart(ctx context.Context, state *State, d *Dropped) error {
	log := c.OwnLog(d.root())
	place := d.parking()
	vacate := log.Park
	if d.purged() {
		vacate = log.Discard
	}
	if err := vacate(ctx, place.log()); err != nil {
		return err
	}
	files, err := c.filesOf(ctx, state, place)
	if err != nil {
		return err
	}
	if d.purged() {
		return c.deleteFiles(ctx, place, files)
	}
	isManifest := d.root().Join(manifestFolder).Contains
	manifests := slices.DeleteFunc(slices.Clone(files), func(file objectstore.Location) bool { return !isManifest(file) })
	if err := c.store.Delete(ctx, manifests...); err != nil {
		return err
	}
	return place.writeInventory(ctx, c.store, slices.DeleteFunc(files, isManifest))
}

// departed returns the change, if it is still needed, that says that depart is done.
func (s *State) departed(d *Dropped) []Change {
	switch current := s.dropped[d.ID]; {
	case current == nil || current.Stage != leaving:
		return nil
	case current.purged():
		return []Change{{forget: d.ID}}
	default:
		return []Change{current.reaches(kept)}
	}
}

// wasReplaced reports whether another engine has put a table of its own in a dropped one's place.
func (c *Catalog) wasReplaced(ctx context.Context, table *Relation) (bool, error) {
	snapshot, err := c.OwnLog(table.Location).Latest(ctx)
	return err == nil && snapshot.Metadata.ID != table.TableID, ignoreAbsence(err)
}

func (c *Catalog) deleteFiles(ctx context.Context, place parking, files []objectstore.Location) error {
	if err := c.store.Delete(ctx, files...); err != nil {
		return err
	}
	if err := place.remove(ctx, c.store); err != nil {
		return err
	}
	return c.store.DeleteEmptyFolders(ctx, place.root)
}

// SourceIsGone reports whether a dropped clone reads the files of a table that was dropped as well.
func (s *State) SourceIsGone(clone *Dropped) bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(s.dropped)), func(d *Dropped) bool {
		return d.ownsFiles() && d.Table.TableID == clone.Table.CloneOf
	})
}
