"""Rules that turn a UD English tree into CCGbank's lexical categories."""

from cuebank.models.grammar.rules.conversion import convert
from cuebank.models.grammar.rules.words import Reason, Unconvertible

__all__ = ["Reason", "Unconvertible", "convert"]
