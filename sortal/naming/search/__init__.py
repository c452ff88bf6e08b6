"""Beam search over a sequence-to-sequence model, in torch or in CTranslate2."""
