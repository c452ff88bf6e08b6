"""Each command's results on the examples stay the same, until its `ALGORITHM` number or a model changes.

After such a change, `pytest tests/cluster/test_golden.py --update-golden` stores the new results.
"""

import json

import pytest
from support import ROOT, assert_close, parse_jsonl, run_of

GOLDEN = ROOT / "tests" / "golden"
VERSIONS = GOLDEN / "versions.json"


@pytest.mark.parametrize("name", sorted(file.stem for file in GOLDEN.glob("*.jsonl")))
def test_results_change_only_with_their_algorithm_or_models(name, example_run, sortal, request):
    out, file = example_run(name), GOLDEN / f"{name}.jsonl"
    exported, run, versions = sortal("export", out).out, run_of(out), json.loads(VERSIONS.read_text())
    models = {role: model["revision"] for role, model in run["models"].items() if role not in ("tagger", "placer")}
    version = {"algorithm": run["settings"]["algorithm"], **models}
    if version != versions[name]:
        assert request.config.getoption("--update-golden"), f"{name} has a new version: give --update-golden"
        file.write_text(exported, encoding="utf-8")
        VERSIONS.write_text(json.dumps(versions | {name: version}, indent=1) + "\n")
    assert_close(parse_jsonl(exported), parse_jsonl(file.read_text(encoding="utf-8")), place=name)
