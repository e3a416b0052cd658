package command

import "github.com/deltasql/deltasql/delta"

// CheckReach refuses a table with files that the user may not read. It is for what hands them on unread, to Spark or to a clone.
func CheckReach(snapshot *delta.Snapshot) error {
	for _, file := range snapshot.Files.Adds {
		at, err := snapshot.Table.Root.Resolve(file.Path)
		if err == nil {
			_, err = snapshot.Table.Store.CacheKey(at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
