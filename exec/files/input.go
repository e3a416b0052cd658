package files

import (
	"context"
	"errors"
	"fmt"

	"github.com/deltasql/deltasql/internal/sqlerr"
	"github.com/deltasql/deltasql/internal/vector"
	"github.com/deltasql/deltasql/objectstore"
)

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
		root, objects, err := env.finder().List(ctx, path, options.format)
		if err != nil {
			return nil, err
		}
		for _, object := range objects {
			if env.Listed != nil {
				env.Listed(object)
			}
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

func totalSize(inputs []input) (size int64) {
	for _, in := range inputs {
		size += in.Size
	}
	return size
}

func (in input) name() string {
	if in.Location.IsZero() {
		return "COPY data"
	}
	return in.Location.String()
}

// failure says which input could not be read.
func (in input) failure(err error) error {
	_, classified := errors.AsType[*sqlerr.Error](err)
	if classified || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s: %w", in.name(), err)
	}
	return sqlerr.New(sqlerr.IOError, "could not read %s: %w", in.name(), err)
}
