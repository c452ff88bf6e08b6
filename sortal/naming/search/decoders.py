"""A sequence-to-sequence model's decoder, one token at a time, for all beams of a batch of sets."""

from __future__ import annotations

from typing import Any, Protocol

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


class Decoder(Protocol):
    def logits(self, tokens: Tensor, step: int) -> Tensor:
        """Read each beam's newest token (sets, beams), and predict its next: (sets, beams, vocabulary)."""

    def follow(self, parents: Tensor) -> None:
        """Let each beam go on from the earlier beam of its set that `parents` names: (sets, beams)."""


def start_decoder(model: Any, ids: Tensor, mask: Tensor, beams: int, steps: int) -> Decoder:
    """Encode the inputs (sets, tokens), and give the best decoder for the model."""
    encoded = model.get_encoder()(input_ids=ids, attention_mask=mask).last_hidden_state  # (sets, tokens, width)
    if model.config.model_type == "bart":
        return BartDecoder(model, encoded, mask, beams, steps)
    return GenericDecoder(model, encoded, mask, beams)


class BartDecoder:
    """BART's decoder, with shapes that are the same at every step and caches that are never copied.

    A set's beams are the queries of one attention, so the encoder's keys and values are held once for each set. Each
    step writes every beam's key and value into slots of its own, and a mask tells which slots are a beam's ancestors.
    """

    def __init__(self, model: Any, encoded: Tensor, mask: Tensor, beams: int, steps: int) -> None:
        self.model, self.decoder, self.beams = model, model.get_decoder(), beams
        self.heads = model.config.decoder_attention_heads
        sets, _, width = encoded.shape
        attentions = [layer.encoder_attn for layer in self.decoder.layers]
        self.input_keys = [self._by_head(attention.k_proj(encoded)).contiguous() for attention in attentions]
        self.input_values = [self._by_head(attention.v_proj(encoded)).contiguous() for attention in attentions]
        self.input_mask = mask.bool()[:, None, None, :]  # (sets, 1, 1, tokens)
        slots = (len(attentions), sets, self.heads, steps * beams, width // self.heads)
        self.keys, self.values = encoded.new_zeros(slots), encoded.new_zeros(slots)
        self.ancestry = mask.new_zeros((sets, beams, steps * beams), dtype=torch.bool)
        self.itself = torch.eye(beams, dtype=torch.bool, device=encoded.device)

    def logits(self, tokens: Tensor, step: int) -> Tensor:
        decoder, slots = self.decoder, slice(step * self.beams, (step + 1) * self.beams)
        self.ancestry[:, :, slots] = self.itself
        position = decoder.embed_positions.weight[step + decoder.embed_positions.offset]
        states = decoder.layernorm_embedding(decoder.embed_tokens(tokens) + position)  # (sets, beams, width)
        for index, layer in enumerate(decoder.layers):
            keys, values = self.keys[index], self.values[index]  # (sets, heads, slots, head width)
            keys[:, :, slots] = self._by_head(layer.self_attn.k_proj(states))
            values[:, :, slots] = self._by_head(layer.self_attn.v_proj(states))
            from_name = self._attend(layer.self_attn, states, keys, values, self.ancestry[:, None])
            states = layer.self_attn_layer_norm(states + from_name)
            keys, values = self.input_keys[index], self.input_values[index]  # (sets, heads, tokens, head width)
            from_input = self._attend(layer.encoder_attn, states, keys, values, self.input_mask)
            states = layer.encoder_attn_layer_norm(states + from_input)
            states = layer.final_layer_norm(states + layer.fc2(layer.activation_fn(layer.fc1(states))))
        return torch.nn.functional.linear(states, self.model.lm_head.weight, self.model.final_logits_bias[0])

    def follow(self, parents: Tensor) -> None:
        self.ancestry = self.ancestry.take_along_dim(parents[:, :, None], dim=1)

    def _attend(self, attention: Any, states: Tensor, keys: Tensor, values: Tensor, mask: Tensor) -> Tensor:
        queries = self._by_head(attention.q_proj(states))
        attended = scaled_dot_product_attention(queries, keys, values, mask)  # (sets, heads, beams, head width)
        return attention.out_proj(attended.transpose(1, 2).flatten(2))

    def _by_head(self, states: Tensor) -> Tensor:
        """Reshape (sets, length, width) to (sets, heads, length, head width)."""
        return states.unflatten(-1, (self.heads, -1)).transpose(1, 2)


class GenericDecoder:
    """Any other model's decoder, through its own forward pass and cache. It holds the input once for each beam."""

    def __init__(self, model: Any, encoded: Tensor, mask: Tensor, beams: int) -> None:
        self.model, self.cache = model, None
        self.encoded, self.mask = encoded.repeat_interleave(beams, 0), mask.repeat_interleave(beams, 0)
        self.first_rows = beams * torch.arange(len(encoded), device=encoded.device)[:, None]  # (sets, 1)

    def logits(self, tokens: Tensor, step: int) -> Tensor:
        output = self.model(
            encoder_outputs=(self.encoded,),
            attention_mask=self.mask,
            decoder_input_ids=tokens.reshape(-1, 1),
            cache=self.cache,
            use_cache=True,
        )
        self.cache = output.cache
        return output.logits.view(*tokens.shape, -1)

    def follow(self, parents: Tensor) -> None:
        assert self.cache is not None
        self.cache.self_attention_cache.reorder_cache((self.first_rows + parents).flatten())
