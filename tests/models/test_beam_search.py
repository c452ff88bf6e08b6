"""Sortal's beam search finds what `transformers` finds."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import example_sets
from tokenizers import Tokenizer

from benchmarks.stock import extra_memory, generate
from sortal.models.compute import Compute
from sortal.models.loading import load_model
from sortal.naming.input_forms import DIGEST
from sortal.naming.methods import Naming
from sortal.naming.preparation import InputWriter
from sortal.naming.search.settings import Search
from sortal.naming.search.torch_search import TorchSearch
from sortal.taxonomy.entities import from_records

SETS = list(map(from_records, example_sets().values()))
SEARCHES = st.builds(Search, st.integers(2, 6), st.sampled_from([0.0, 1.0]), st.integers(0, 3), st.integers(2, 9))


def assert_same_beams(search, encodings):
    wanted = generate(search.model, [encoding.ids for encoding in encodings], search.search)
    for found, beams in zip(search(encodings), wanted, strict=True):
        assert [beam.tokens for beam in found] == [tokens for tokens, _ in beams]
        assert [beam.log_probability for beam in found] == pytest.approx([total for _, total in beams], abs=1e-3)


@pytest.mark.parametrize("kind", ["bart", "t5", "pegasus"])
@settings(max_examples=12)
@given(search=SEARCHES, forced_first=st.sampled_from([None, 0]))
def test_any_search_on_any_architecture(tiny_model, kind, search, forced_first):
    model = load_model("AutoModelForSeq2SeqLM", tiny_model(kind), Compute()).double()  # so that no near tie swaps
    model.generation_config.forced_bos_token_id = forced_first
    tokenizer = Tokenizer.from_file(str(tiny_model(kind) / "tokenizer.json"))
    assert_same_beams(TorchSearch(model, search), tokenizer.encode_batch([members[0]["text"] for members in SETS]))


def test_the_packaged_model_gives_the_names_of_generate_in_a_quarter_of_its_memory():
    generator = Naming.choose(device="cpu", precision="fp32").load_generator()
    digests = next(generator.writer.texts(SETS[:2]))  # twice over, they are as long as those of Wikipedia's sets
    search, encodings = generator.search, generator.tokenizer.encode_batch([f"{text}. {text}" for text in digests])
    assert_same_beams(search, encodings)
    stock = extra_memory(lambda: generate(search.model, [encoding.ids for encoding in encodings], search.search), "cpu")
    assert 4 * extra_memory(lambda: search(encodings), "cpu") <= stock


def test_helpers_write_the_same_inputs_in_other_processes():
    folder, sets = Naming.choose().generator.fetch(), SETS * 60
    helped = InputWriter(folder, DIGEST, helpers=1)
    parts = list(helped.texts(sets))
    helped.pool.shutdown()
    assert [len(part) for part in parts] == [256, 44]
    assert [text for part in parts for text in part] == next(InputWriter(folder, DIGEST).texts(sets))
