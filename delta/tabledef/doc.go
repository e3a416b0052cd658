// Package tabledef is what a Delta table is apart from its files: its [Metadata], [Properties] and [Protocol].
//
// DDL edits a [Definition]. [Definition.Apply] checks it, and returns the metadata to commit
// with the lowest protocol that the definition needs.
//
// One table, features, decides all support. For each [Feature] it says which protocol versions imply
// it, which definitions use it, and whether it can be written. The rest is refused by name. Likewise
// settableProperties says which properties a user may set, and to what.
package tabledef
