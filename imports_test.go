package deltasql_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/deltasql/deltasql"

// layers lists the packages from the top. Each may import only those below it, and its own sub-packages.
var layers = []string{
	"/cmd", "", "/server", "/engine", "/exec", "/txn", "/planner", "/catalog", "/delta",
	"/internal/format", "/internal/prune", "/internal/expr", "/internal/keys", "/objectstore", "/sql",
	"/internal/vector", "/internal/jsontext", "/internal/sqlerr", "/internal/progress", "/internal/version",
}

func layerOf(path string) int {
	path = strings.TrimPrefix(path, module)
	return slices.IndexFunc(layers, func(layer string) bool {
		return path == layer || layer != "" && strings.HasPrefix(path, layer+"/")
	})
}

func TestImportsPointDown(t *testing.T) {
	listing := must(exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`, ".", "./cmd/...").Output())
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		if !strings.HasPrefix(paths[0], module) {
			continue
		}
		if layerOf(paths[0]) < 0 {
			t.Errorf("%s has no layer", paths[0])
		}
		for _, imported := range paths[1:] {
			if strings.HasPrefix(imported, module) && layerOf(imported) < layerOf(paths[0]) {
				t.Errorf("%s imports %s, which is above it", paths[0], imported)
			}
		}
	}
}
