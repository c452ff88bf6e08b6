"""The rules of the code's layout, and of its command line."""

import ast
import subprocess
import sys
from dataclasses import is_dataclass

import pytest
from support import ROOT

from sortal.jobs.cli.parser import COMMANDS, parse
from sortal.jobs.commands import train
from sortal.naming.training.recipe import Recipe

# Each may import only those before it.
JOBS_LAYERS = ["console", "bulk", "cluster", "runs", "inputs", "report", "steps", "commands", "cli"]
SORTAL_LAYERS = ["language", "tables", "models", "taxonomy", "wikipedia", "placing", "naming", "aspects", "discovery"]


def imports_of(file):
    """List a file's imports, with each relative one given in full."""
    package = file.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.split(".") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level <= len(package), f"{file} reaches out of its top-level folder by a relative import"
            start = [*package[: len(package) - node.level + 1]] if node.level else []
            yield from ([*start, *filter(None, (node.module or "").split(".")), alias.name] for alias in node.names)


@pytest.mark.parametrize(("top", "layers"), [("jobs", JOBS_LAYERS), ("sortal", SORTAL_LAYERS)])
def test_imports_run_one_way(top, layers):
    for place, layer in enumerate(layers):
        for file in (ROOT / top / layer).rglob("*.py"):
            reached = {name[1] for name in imports_of(file) if name[0] == top}
            assert reached.isdisjoint([*layers[place + 1 :], "jobs", "actors"]), file


def test_only_the_cluster_folder_and_training_import_ray_and_only_one_file_its_private_parts():
    for file in (file for top in ("sortal", "actors", "jobs") for file in (ROOT / top).rglob("*.py")):
        of_ray, path = [name for name in imports_of(file) if name[0] == "ray"], file.relative_to(ROOT).as_posix()
        assert not of_ray or path.startswith("jobs/cluster/") or path == "jobs/steps/training.py"
        assert path == "jobs/cluster/ray_internals.py" or not any(part[0] == "_" for name in of_ray for part in name)


def test_no_command_imports_another():
    for file in (ROOT / "jobs" / "commands").glob("*.py"):
        assert not [name for name in imports_of(file) if name[:2] == ["jobs", "commands"]]


def test_commands_import_nothing_heavy_before_they_start():
    modules = ", ".join(f"sortal.jobs.commands.{name}" for name in COMMANDS)
    code = f"import sys, {modules}; assert not {{'ray', 'torch', 'transformers', 'sklearn'}} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_and_example_parse(name, capsys):
    with pytest.raises(SystemExit, match="0"):
        parse([name, "--help"])
    assert COMMANDS[name].example in capsys.readouterr().out
    assert is_dataclass(parse([name, *COMMANDS[name].example.partition(">")[0].split()])[1])


def test_flags_fill_nested_options_and_help_shows_their_defaults(capsys):
    _, options = parse(["train", "sets.csv", "--epochs", "1", "--out", "model"])
    assert options == train.Options(sets="sets.csv", recipe=Recipe(epochs=1), out="model")
    with pytest.raises(SystemExit):
        parse(["train", "--help"])
    assert f"passes over the sets (default: {Recipe.epochs})" in capsys.readouterr().out
