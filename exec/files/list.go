package files

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
	"github.com/deltasql/deltasql/objectstore/sinklog"
)

const deltaLogFolder = "_delta_log"

// input is one file to read.
type input struct {
	objectstore.Object
	// folders is the part of its path that may name partitions.
	folders string
	// constants are the values of the columns that come from its path, and of those that describe it.
	constants []vector.Value
}

// listInputs finds the files that paths name, each a file, a folder or a glob.
func listInputs(ctx context.Context, env Env, paths []string, options *readOptions) ([]input, error) {
	if len(paths) == 0 {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "the array of paths is empty")
	}
	var inputs []input
	for _, path := range paths {
		root, objects, err := listPath(ctx, env, path, options.format)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			in := input{Object: object}
			if options.hive == nil {
				in.folders, _ = root.Relative(object.Location.Parent())
			} else if *options.hive {
				in.folders = object.Location.Parent().Path()
			}
			inputs = append(inputs, in)
		}
	}
	return inputs, nil
}

func listPath(ctx context.Context, env Env, path string, f format) (root objectstore.Location, objects []objectstore.Object, err error) {
	if root, err = objectstore.Parse(path); err != nil {
		return root, nil, err
	}
	object, err := env.Store.Stat(ctx, root)
	if !errors.Is(err, objectstore.ErrNotFound) {
		return root, []objectstore.Object{object}, err
	}
	if objects, err = listFolder(ctx, env, root, f); err != nil || len(objects) > 0 {
		return root, objects, err
	}
	folder, pattern := splitGlob(root)
	if pattern == "" {
		return root, nil, sqlerr.New(sqlerr.UndefinedFile, "there is no file at or under %s", root)
	}
	if objects, err = listGlob(ctx, env.Store, folder, pattern); err == nil && len(objects) == 0 {
		err = sqlerr.New(sqlerr.UndefinedFile, "no file matches %s", root)
	}
	return folder, objects, err
}

func listFolder(ctx context.Context, env Env, folder objectstore.Location, f format) ([]objectstore.Object, error) {
	listed, err := listCommitted(ctx, env.Store, folder, true)
	if err != nil {
		return nil, err
	}
	var objects []objectstore.Object
	for _, object := range listed {
		// Its folder also holds the files of rows that were deleted.
		if log := object.Location.Parent(); log.Name() == deltaLogFolder {
			return nil, sqlerr.New(sqlerr.WrongObjectType, "%s is a Delta table, not plain files", log.Parent()).
				WithHint(`Read it as delta."%s".`, log.Parent())
		}
		if relative, _ := folder.Relative(object.Location); !isHidden(relative) {
			objects = append(objects, object)
		}
	}
	isOfFormat := func(o objectstore.Object) bool { return formatOfExtension[extension(o.Location.Name())] == f }
	if f == "" || !slices.ContainsFunc(objects, isOfFormat) {
		return objects, nil
	}
	var others []string
	objects = slices.DeleteFunc(objects, func(o objectstore.Object) bool {
		other := !isOfFormat(o) && extension(o.Location.Name()) != ""
		if other {
			others = append(others, o.Location.Name())
		}
		return other
	})
	if len(others) > 0 {
		env.Notice(notice("passed over %s in %s whose names are not those of %s files, such as %s", plural(len(others), "file"), folder, f, others[0]).
			WithHint("A glob chooses files by name."))
	}
	return objects, nil
}

// listCommitted lists a folder without the files that a streaming query abandoned.
func listCommitted(ctx context.Context, store objectstore.Store, folder objectstore.Location, deep bool) ([]objectstore.Object, error) {
	listed, err := objectstore.ListAll(ctx, store, folder, objectstore.ListOptions{Recursive: deep})
	// A table's log supersedes that of the sink that it was converted from.
	isLog := func(o objectstore.Object) bool { return o.Location.Parent().Name() == deltaLogFolder }
	if err != nil || len(listed) == 0 || slices.ContainsFunc(listed, isLog) {
		return listed, err
	}
	return sinklog.Apply(ctx, store, folder, listed)
}

// isHidden recognizes what Spark and Hadoop leave beside data, such as _SUCCESS.
func isHidden(relative string) bool {
	for segment := range strings.SplitSeq(relative, "/") {
		if strings.HasPrefix(segment, ".") || strings.HasPrefix(segment, "_") && !strings.Contains(segment, "=") {
			return true
		}
	}
	return strings.HasSuffix(relative, ".crc") || strings.HasSuffix(relative, "_$folder$")
}

// splitGlob returns the deepest folder that has no wildcard, and the rest.
func splitGlob(at objectstore.Location) (folder objectstore.Location, pattern string) {
	folder = at
	for folder != folder.Parent() && strings.ContainsAny(folder.Path(), "*?[{") {
		folder = folder.Parent()
	}
	if folder != at {
		pattern, _ = folder.Relative(at)
	}
	return folder, pattern
}

func listGlob(ctx context.Context, store objectstore.Store, folder objectstore.Location, pattern string) ([]objectstore.Object, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "%.200q is not a valid glob", pattern)
	}
	listed, err := listCommitted(ctx, store, folder, strings.Contains(pattern, "/") || strings.Contains(pattern, "**"))
	if err != nil {
		return nil, err
	}
	var objects []objectstore.Object
	for _, object := range listed {
		relative, _ := folder.Relative(object.Location)
		if !object.IsFolder && doublestar.MatchUnvalidated(pattern, relative) && (!isHidden(relative) || isHidden(pattern)) {
			objects = append(objects, object)
		}
	}
	return objects, nil
}

func totalSize(inputs []input) (size int64) {
	for _, in := range inputs {
		size += in.Size
	}
	return size
}
