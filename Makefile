export CGO_ENABLED := 0
export AWS_EC2_METADATA_DISABLED := true
export DELTASQL_TOOLS ?= $(CURDIR)/.tools

PYTHON := $(DELTASQL_TOOLS)/venv/bin/python

.PHONY: build run test tools lint interop bench

build:
	go build -trimpath -o bin/deltasql ./cmd/deltasql

# Serves ./warehouse, with a sample table in it.
run: build
	bin/deltasql sql -f examples/sample.sql
	bin/deltasql serve --allow examples

test:
	go test ./...

# Installs the pinned peers, clients and linters under .tools.
tools:
	tests/interop/install.sh

lint: tools
	test -z "$$(gofmt -l $$(git ls-files '*.go') | tee /dev/stderr)"
	go vet ./...
	$(DELTASQL_TOOLS)/conda/bin/golangci-lint run
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy

interop: tools
	$(PYTHON) -m pytest $(ARGS)
