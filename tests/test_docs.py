"""The Python page runs as written, and reports keep users' text as text."""

import re
import shutil

from support import EXAMPLES, ROOT, write_jsonl


def test_the_python_page(cluster, sortal, tagger_folder, tmp_path, monkeypatch, capsys):
    shutil.copytree(EXAMPLES, tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    sortal("tag", "examples/reviews.csv", "--tagger", tagger_folder, "--out", "runs/tags")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["best"].name == "Moons of Saturn"
    assert {"breakfast", "staff"} <= set(names["tags"].labels)
    assert len(names["frame"]) == names["dataset"].count() == 20
    assert "'cleanliness'" in capsys.readouterr().out.splitlines()[-1]


def test_the_tag_report(cluster, sortal, tagger_folder, tmp_path):
    texts = ["The breakfast <script>alert(1)</script> was cold.", "Lovely breakfast.", "Far too noisy at night.", ""]
    days = ["2026-01-05", "2026-01-20", "2026-02-01", ""]
    rows = [{"text": text, "stars": stars, "day": day} for text, stars, day in zip(texts, (1, 4, 2, 5), days)]
    command = ["--tagger", tagger_folder, "--keep", "stars", "--keep", "day", "--out", tmp_path / "out"]
    sortal("tag", write_jsonl(tmp_path / "in.jsonl", rows), *command)
    sortal("tag", write_jsonl(tmp_path / "in.jsonl", [*rows, rows[2]]), *command)
    page = (tmp_path / "out" / "report.html").read_text()
    assert "<script" not in page
    shown = " ".join(re.sub("<[^>]*>", " ", page).split())
    for part in ("&lt;script&gt;", "breakfast 50.0% 2 -16.7 2.50", "2026-01 2", "1 × the text is empty", "is the same"):
        assert part in shown
