// Package action is what a commit says: which files join a table or leave it, and how it is redefined.
//
// A commit file has an action a [Line], and [Actions] holds those of one commit:
//
//	{"commitInfo":{"operation":"DELETE"}}
//	{"remove":{"path":"p=1/a.parquet"}}
//	{"add":{"path":"p=1/a.parquet","partitionValues":{"p":"1"},"deletionVector":{…}}}
//
// A file is known by its [CanonicalPath] together with its [DeletionVector], so the commit above
// replaces one file with another. [Reconcile] gives the net effect of many commits on the files, and
// [Actions.Then] makes one commit of two.
//
// What another engine wrote and no field holds is kept, and written back. Nothing here does I/O on a store.
package action
