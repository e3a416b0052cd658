// Package sinklog reads _spark_metadata, the log in which a file sink of Spark's
// streaming lists its output. The folder also keeps the files of attempts that
// failed, whose rows were written again.
//
// Each batch has a file named by its number: a line "v1", then a JSON object for
// each data file. A file named N.compact stands for all the batches up to N.
package sinklog

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/objectstore"
)

// Folder is the name of the log's folder, in the sink's.
const Folder = "_spark_metadata"

// Apply takes a listing of a folder and, for each sink that is in it or that it
// is a partition of, gives the committed files in place of those listed.
func Apply(ctx context.Context, store objectstore.Store, folder objectstore.Location, listed []objectstore.Object) ([]objectstore.Object, error) {
	sinks, err := above(ctx, store, folder)
	if err != nil {
		return nil, err
	}
	for _, object := range listed {
		log := object.Location
		if !object.IsFolder {
			log = log.Parent()
		}
		if log.Name() == Folder && log != folder && !slices.Contains(sinks, log.Parent()) {
			sinks = append(sinks, log.Parent())
		}
	}
	for _, sink := range sinks {
		files, err := committed(ctx, store, sink)
		if err != nil {
			return nil, err
		}
		listed = slices.DeleteFunc(listed, func(o objectstore.Object) bool { return sink.Contains(o.Location) })
		files = slices.DeleteFunc(files, func(o objectstore.Object) bool { return !folder.Contains(o.Location) })
		listed = append(listed, files...)
	}
	return listed, nil
}

// above lists the sinks of which a folder such as out/year=2024 is a partition.
func above(ctx context.Context, store objectstore.Store, folder objectstore.Location) (sinks []objectstore.Location, err error) {
	for strings.Contains(folder.Name(), "=") {
		folder = folder.Parent()
		found, err := IsSink(ctx, store, folder)
		if sqlerr.Is(err, sqlerr.InsufficientPrivilege) {
			break
		}
		if err != nil {
			return nil, err
		}
		if found {
			sinks = append(sinks, folder)
		}
	}
	return sinks, nil
}

// IsSink reports whether a folder has a log.
func IsSink(ctx context.Context, store objectstore.Store, folder objectstore.Location) (bool, error) {
	for _, err := range store.List(ctx, folder.Join(Folder), objectstore.ListOptions{}) {
		return err == nil, err
	}
	return false, nil
}

// committed returns the files that a sink's log lists, in the order of their names.
func committed(ctx context.Context, store objectstore.Store, sink objectstore.Location) ([]objectstore.Object, error) {
	// The log comes first, since a batch's files are there before it is.
	paths, err := readLog(ctx, store, sink.Join(Folder))
	if err != nil {
		return nil, err
	}
	present, err := objectstore.ListAll(ctx, store, sink, objectstore.ListOptions{Recursive: true})
	if err != nil {
		return nil, err
	}
	wanted := make(map[string]bool, len(present))
	for _, object := range present {
		relative, _ := sink.Relative(object.Location)
		wanted[relative] = false
	}
	for path := range paths {
		relative, found := longestEnding(path, wanted)
		if !found {
			return nil, sqlerr.New(sqlerr.UndefinedFile, "%s lists %q, which is not in its folder", sink.Join(Folder), path)
		}
		wanted[relative] = true
	}
	return slices.DeleteFunc(present, func(o objectstore.Object) bool {
		relative, _ := sink.Relative(o.Location)
		return !wanted[relative]
	}), nil
}

// longestEnding finds a logged path among relative ones, since the folder may have been moved or mounted elsewhere.
func longestEnding(path string, among map[string]bool) (relative string, found bool) {
	for more := true; more; _, path, more = strings.Cut(path, "/") {
		if _, found := among[path]; found {
			return path, true
		}
	}
	return "", false
}

func readLog(ctx context.Context, store objectstore.Store, log objectstore.Location) (paths map[string]bool, err error) {
	listed, err := objectstore.ListAll(ctx, store, log, objectstore.ListOptions{})
	if err != nil {
		return nil, err
	}
	batches := map[int]objectstore.Location{}
	first, last := 0, -1
	for _, object := range listed {
		name, isCompact := strings.CutSuffix(object.Location.Name(), ".compact")
		number, err := strconv.Atoi(name)
		if err != nil {
			continue
		}
		if isCompact {
			first = max(first, number)
		}
		last = max(last, number)
		batches[number] = object.Location
	}
	paths = map[string]bool{}
	for number := first; number <= last; number++ {
		at, found := batches[number]
		if !found {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "%s lacks batch %d", log, number)
		}
		data, err := objectstore.Get(ctx, store, at)
		if err != nil {
			return nil, err
		}
		if err := replay(data, paths); err != nil {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "%s is damaged: %w", at, err)
		}
	}
	return paths, nil
}

// replay applies one file of the log to a set of paths.
func replay(data []byte, paths map[string]bool) error {
	version, entries, _ := bytes.Cut(data, []byte("\n"))
	if string(version) != "v1" {
		return errors.New("it does not begin with v1")
	}
	for decoder := json.NewDecoder(bytes.NewReader(entries)); ; {
		var entry struct{ Path, Action string }
		if err := decoder.Decode(&entry); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		path, err := url.PathUnescape(entry.Path)
		if err != nil {
			return err
		}
		if entry.Action == "delete" {
			delete(paths, path)
		} else {
			paths[path] = true
		}
	}
}
