"""One run of each kind on the project's examples, in fp32, so that its results are the same on any machine."""

import shutil

from sortal.jobs.cli import main

from . import ASPECTS, EXAMPLES, LABELLED, LANGUAGE_MODEL, MASKED_MODEL, REVIEWS, SETS, STORED


class ExampleRuns:
    def __init__(self, root):
        self.root = root

    def folder(self, name):
        out = self.root / name
        if not out.exists():
            arguments = [*self.arguments(name), "--out", out]
            assert (
                main(list(map(str, arguments if name in ("wiki", "placed") else [*arguments, "--precision", "fp32"])))
                == 0
            )
        return out

    def arguments(self, name):
        fitting = ["--aspects", ASPECTS, "--examples", LABELLED]
        match name:
            case "names":
                return ["suggest", SETS, "--keep", "category"]
            case "paper-names":
                return ["suggest", SETS, "--method", "paper", "--language-model", LANGUAGE_MODEL]
            case "tags":
                return ["tag", REVIEWS, *fitting, "--keep", "hotel", "--keep", "rating"]
            case "paper-tagger":
                return ["fit", *fitting, "--method", "paper", "--model", MASKED_MODEL, "--frozen"]
            case "paper-tags":
                return ["tag", REVIEWS, "--tagger", self.folder("paper-tagger")]
            case "wiki":
                return ["ingest", EXAMPLES / "wiki.xml"]
            case "missing":
                return ["discover", self.folder("wiki")]
            case "placed":
                return ["place", EXAMPLES / "new-products.csv", "--corpus", EXAMPLES / "products.csv", "--top", 1]
            case "themes":
                return ["discover", STORED / "format-1" / "price-tags"]
            case "experiment":
                return ["experiment", example_suite(self.root), "--shots", "0,1", "--seeds", 1]
            case "generator":
                from .tiny import save_tiny_model

                base = save_tiny_model("pegasus", self.root / "pegasus")
                options = ["--method", "paper", "--input-tokens", 32, "--epochs", 4, "--learning-rate", 0.05]
                return ["train", SETS, "--base", base, *options, "--lora-rank", 0]


def example_suite(root):
    """Make a suite of the examples. Its pool is its test, so its scores pin behaviour and say nothing of quality."""
    (suite := root / "suite").mkdir()
    for name, source in (("aspects.yaml", ASPECTS), ("pool.csv", LABELLED), ("test.csv", LABELLED)):
        shutil.copyfile(source, suite / name)
    return suite
