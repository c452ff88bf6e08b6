"""The Python page runs as written."""

import re
import shutil

from support import EXAMPLES, ROOT


def test_the_python_page(models_in_this_process, sortal, tagger_folder, tmp_path, monkeypatch, capsys):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    sortal("tag", "examples/reviews.csv", "--tagger", tagger_folder, "--out", "runs/tags")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["best"].name == "Films directed by Akira Kurosawa"
    assert {"breakfast", "staff"} <= set(names["tags"].labels)
    assert names["placement"].suggestions[0].name == "Home > Kitchen > Frying pans"
    assert len(names["frame"]) == names["dataset"].count() == len(names["relation"]) == 20
    assert "'cleanliness'" in capsys.readouterr().out.splitlines()[-1]
