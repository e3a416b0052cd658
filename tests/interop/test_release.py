"""What a stranger installs works outside the checkout."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

from peers import ROOT, Binary

EMBEDDING = """package main

import (
	"database/sql"
	"fmt"

	_ "github.com/deltasql/deltasql"
)

func main() {
	db, _ := sql.Open("deltasql", "memory://")
	var n int
	err := db.QueryRow("CREATE TABLE t AS SELECT 42 AS n; SELECT n FROM t").Scan(&n)
	fmt.Println(n, err)
}
"""


def run(*command: str | Path, cwd: Path, **environment: str) -> str:
    settings = os.environ | {"CGO_ENABLED": "0"} | environment
    return subprocess.run(command, cwd=cwd, env=settings, check=True, text=True, stdout=subprocess.PIPE).stdout


def expect_the_examples_to_run(binary: Binary, examples: Path, folder: Path) -> None:
    runs = {
        "sample.sql": ([], ""),
        "upsert.sql": ([f"table={folder}/people"], "Ana Clara"),
        "csv_round_trip.sql": ([f"csv={examples}/cities.csv", f"folder={folder}/out/"], "Şanlıurfa"),
        "layout.sql": ([f"csv={examples}/pantry.csv"], "Basil"),
    }
    for script, (variables, expected) in 2 * list(runs.items()):
        flags = [f"--warehouse={folder}/warehouse", *(f"--variable={variable}" for variable in variables)]
        finished = binary.run("sql", "-f", str(examples / script), *flags)
        assert finished.returncode == 0 and expected in finished.stdout, finished.stderr


def test_the_archive(tmp_path: Path) -> None:
    platform = "/".join(run("go", "env", "GOOS", "GOARCH", cwd=ROOT).split())
    run("make", "dist", f"PLATFORMS={platform}", f"DIST={tmp_path}", "VERSION=1.2.3", cwd=ROOT)
    checksum, name = (tmp_path / "SHA256SUMS").read_text().split()
    assert hashlib.sha256((tmp_path / name).read_bytes()).hexdigest() == checksum
    shutil.unpack_archive(tmp_path / name, tmp_path)
    unpacked = tmp_path / name.removesuffix(".tar.gz")
    assert "1.2.3" in Binary(unpacked / "deltasql").run("version").stdout
    expect_the_examples_to_run(Binary(unpacked / "deltasql"), unpacked / "examples", tmp_path)


def test_a_clone_installs_and_embeds(tmp_path: Path) -> None:
    clone, module = tmp_path / "clone", tmp_path / "module"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone, cwd=tmp_path)
    run("go", "install", "-trimpath", "./cmd/deltasql", cwd=clone, GOBIN=str(tmp_path))
    expect_the_examples_to_run(Binary(tmp_path / "deltasql"), clone / "examples", tmp_path)

    module.mkdir()
    (module / "main.go").write_text(EMBEDDING)
    run("go", "mod", "init", "example.com/embedding", cwd=module)
    name = "github.com/deltasql/deltasql"
    run("go", "mod", "edit", f"-require={name}@v0.0.0", f"-replace={name}={clone}", cwd=module)
    # The clone's checksums spare a visit to the checksum database.
    shutil.copy(clone / "go.sum", module)
    assert run("go", "run", "-mod=mod", "-trimpath", ".", cwd=module) == "42 <nil>\n"
