"""An encoder is used as its own files say, whatever its folder is called."""

import json
import shutil

import numpy as np
import pytest
import torch
import transformers
from support import ASPECTS

from sortal import Tagger
from sortal.errors import InputError
from sortal.models.compute import Compute
from sortal.models.description import Embedding, languages_of
from sortal.models.encoder import Encoder
from sortal.models.references import ModelReference

TEXTS = ["The eggs were cold and the coffee was weak.", "The staff"]


def described(model, folder, pooling=(), prompts=None, card=None):
    shutil.copytree(model, folder)
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling/config.json").write_text(json.dumps(dict(pooling)))
    (folder / "config_sentence_transformers.json").write_text(json.dumps(prompts or {}))
    if card:
        (folder / "README.md").write_text(f"---\n{card}\n---\n# A model\n")
    return folder


@pytest.mark.parametrize(
    ("kind", "pooling", "pool"),
    [
        ("encoder", {"pooling_mode_cls_token": True, "pooling_mode_mean_tokens": False}, lambda states: states[0]),
        ("encoder", {"pooling_mode": "max"}, lambda states: states.amax(0)),
        ("causal", {"pooling_mode_lasttoken": True}, lambda states: states[-1]),
        ("t5", {}, lambda states: states.mean(0)),
    ],
)
def test_vectors_follow_the_models_pooling_and_prompt(tiny_model, tmp_path, kind, pooling, pool):
    prompts = {"prompts": {"query": "room ", "topic": "breakfast "}, "default_prompt_name": "topic"}
    folder = described(tiny_model(kind), tmp_path / "model", pooling, prompts)
    model = (transformers.T5EncoderModel if kind == "t5" else transformers.AutoModel).from_pretrained(folder)
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    with torch.no_grad():
        states = [model(tokenizer(f"breakfast {text}", return_tensors="pt").input_ids)[0][0] for text in TEXTS]
    wanted = np.array([torch.nn.functional.normalize(pool(own), dim=0).numpy() for own in states])
    assert Encoder(ModelReference.resolve(folder), Compute()).vectors(TEXTS) == pytest.approx(wanted, abs=1e-5)
    assert Tagger.fit(ASPECTS, model=str(folder)).tag(TEXTS)[0].top


def test_a_tagger_keeps_its_pooling_and_prompt_under_any_name(tiny_model, tmp_path):
    folder = described(tiny_model("encoder"), tmp_path / "model", {"pooling_mode": "cls"}, {"prompts": {"query": "a "}})
    tagger = Tagger.fit(ASPECTS, model=str(folder), precision="fp32")
    for name in ("plain", "release5-tagger"):
        tagger.save(tmp_path / name)
        assert json.loads((tmp_path / name / "tagger.json").read_text())["embedding"] == {
            "pooling": "cls",
            "prompt": "a ",
        }
        assert Tagger.load(tmp_path / name, precision="fp32").tag(TEXTS) == tagger.tag(TEXTS)


def test_pooling_that_sortal_lacks_is_refused(tiny_model, tmp_path):
    folder = described(tiny_model("encoder"), tmp_path / "model", {"pooling_mode_weightedmean_tokens": True})
    with pytest.raises(InputError, match="weightedmean"):
        Embedding.of(ModelReference.resolve(folder))


@pytest.mark.parametrize(
    ("card", "wanted"), [(None, ["en"]), ("language: [no, pt-BR]", ["no", "pt"]), ("language: multilingual", [])]
)
def test_languages_are_those_of_the_card(tiny_model, tmp_path, card, wanted):
    folder = described(tiny_model("encoder"), tmp_path / "model", card=card)
    assert languages_of(ModelReference.resolve(folder)) == wanted


@pytest.mark.parametrize(
    ("name", "prompt", "languages"),
    [
        ("intfloat/e5-small-v2", "query: ", ["en"]),
        ("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "", []),
    ],
)
def test_models_on_the_hub_describe_themselves(name, prompt, languages):
    model = ModelReference.resolve(name)
    assert (Embedding.of(model), languages_of(model)) == (Embedding("mean", prompt), languages)


def test_a_tagger_with_a_flipped_bit_is_refused(tagger_folder, tmp_path):
    weights = shutil.copytree(tagger_folder, tmp_path / "tagger") / "weights.safetensors"
    data = bytearray(weights.read_bytes())
    data[-9] ^= 1
    weights.write_bytes(data)
    with pytest.raises(InputError, match=r"weights\.safetensors is missing or damaged"):
        Tagger.load(weights.parent)
