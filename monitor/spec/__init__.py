"""The model file: one TOML file that says what a model's columns mean and how it is judged."""

from monitor.spec.model import Field, Spec, number_key, text_key

__all__ = ["Field", "Spec", "number_key", "text_key"]
