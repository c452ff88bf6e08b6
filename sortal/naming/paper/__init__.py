"""The method of Du et al., "Fine-Grained Category Generation for Sets of Entities" (2023)."""
