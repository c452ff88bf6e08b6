"""Models of the real architectures, with one small layer of random weights."""

import torch
import transformers
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers

from . import ASPECTS, REVIEWS, SETS

_SPECIAL = {"bos_token": "<s>", "pad_token": "<pad>", "eos_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
_BERT = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
_BART = {"d_model": 16, "init_std": 0.5} | {
    f"{side}_{name}": 2 for side in ("encoder", "decoder") for name in ("layers", "attention_heads", "ffn_dim")
}
_T5 = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 1}
_ARCHITECTURES = {
    "encoder": ("BertModel", _BERT),
    "masked": ("RobertaForMaskedLM", _BERT | {"max_position_embeddings": 514}),
    "causal": ("GPT2LMHeadModel", {"n_embd": 16, "n_layer": 1, "n_head": 2}),
    "bart": ("BartForConditionalGeneration", _BART),
    "pegasus": ("PegasusForConditionalGeneration", _BART | {"init_std": 0.02}),
    "t5": ("T5ForConditionalGeneration", _T5),
}


def save_tiny_model(kind, folder, seed=0):
    """Save a model whose vocabulary is the examples' words."""
    tokenizer = Tokenizer(models.WordLevel(unk_token="<unk>"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    trainer = trainers.WordLevelTrainer(special_tokens=list(_SPECIAL.values()), show_progress=False)
    tokenizer.train_from_iterator([file.read_text() for file in (ASPECTS, REVIEWS, SETS)], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_SPECIAL).save_pretrained(folder)
    torch.manual_seed(seed)
    name, sizes = _ARCHITECTURES[kind]
    model_class, tokens = getattr(transformers, name), {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
    model = model_class(model_class.config_class(vocab_size=tokenizer.get_vocab_size(), **tokens, **sizes))
    if kind == "bart":
        model.final_logits_bias[0, 2] = 3  # so that names end at different lengths, as real ones do
    model.save_pretrained(folder)
    return folder
