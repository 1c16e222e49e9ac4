"""The wheel and a git URL give the whole product, and it runs outside the checkout."""

import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

# Every module, and every library that one imports only when a function needs it.
IMPORT_EVERYTHING = """
import ast, importlib, pathlib, cuebank
home = pathlib.Path(cuebank.__file__).parent
for file in sorted(home.rglob("*.py")):
    if file.stem not in ("__main__", "gpu", "gpu_kernel"):  # Triton is an extra
        name = ".".join(file.relative_to(home.parent).with_suffix("").parts)
        importlib.import_module(name.removesuffix(".__init__"))
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                if "engines.gpu" not in (line := ast.unparse(node)) and "triton" not in line:
                    exec(line, {})
print(home)
"""


def contents(folder):
    files = (
        file for file in folder.rglob("*") if file.is_file() and "__pycache__" not in file.parts
    )
    return {file.relative_to(folder).as_posix(): hash(file.read_bytes()) for file in files}


def test_the_wheel_holds_every_file_of_the_package(source, from_wheel):
    expected = contents(source / "cuebank")
    for layer in ("jobs", "models", "pipeline", "storage"):
        expected |= {
            f"{layer}/{name}": content for name, content in contents(source / layer).items()
        }
    assert contents(from_wheel.site / "cuebank") == expected


def test_every_import_is_met(from_wheel):
    home = from_wheel.run("python", "-c", IMPORT_EVERYTHING).splitlines()[-1]
    assert Path(home) == from_wheel.site / "cuebank"


def test_the_demo(offline):
    printed = offline.run("cuebank", "demo")
    assert printed.endswith(f"Report: {Path('runs/demo/report.html').resolve()}\n")
    for study in ("parker", "yue-hale"):
        assert "replicates" in pd.read_csv(f"runs/demo/{study}/verdicts.csv")["verdict"].tolist()


def test_a_git_url_gives_the_same_files_and_runs_on_workers(from_git, from_wheel):
    assert contents(from_git.site / "cuebank") == contents(from_wheel.site / "cuebank")
    assert str(from_git.site) in from_git.run("python", "-c", "import cuebank; print(cuebank)")
    from_git.run("cuebank", "init")
    # `python -m` puts the user's own modules first on the path, here and on each worker.
    score = ["score", "items.csv", "-p", "relret@4.3", "-p", "relret@lexical", "-o", "scores.csv"]
    assert "Local workers: 2" in from_git.run("python", "-m", "cuebank", *score, "--workers", "2")
    assert pd.read_csv("scores.csv").filter(like="relret").stack().between(0, 1).sum() == 64


@pytest.mark.skipif(bool(os.getenv("CUEBANK_BORROW")), reason="the pipeline is borrowed too")
def test_parse_says_how_to_get_its_pipeline(from_wheel):
    Path("a.txt").write_text("The dog barked at the cat.\n")
    with pytest.raises(subprocess.CalledProcessError) as refusal:
        from_wheel.run("cuebank", "parse", "a.txt", "-o", "corpus")
    assert f"\n  {from_wheel.root}/bin/python" in refusal.value.output
    assert refusal.value.output.endswith(" -m spacy download en_core_web_sm\n")
