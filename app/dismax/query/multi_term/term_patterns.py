"""Patterns that define a set of terms: exact term, prefix, wildcard and regular expression."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from dismax.common.cancellation import require_executor
from dismax.index.arrays import Array, Scores
from dismax.index.cache import Cache
from dismax.index.inverted.term_dictionary import SortedTerms
from dismax.query.multi_term.automaton import Automaton
from dismax.query.multi_term.regexp_ast import (
    DEFAULT_MAX_DETERMINIZED_STATES,
    RegexpNode,
    RegexpNodeFactory,
)
from dismax.query.multi_term.regexp_parser import RegexpFlags, parse_regexp

_AUTOMATON_CACHE = Cache(4 << 20)
_WILDCARD_TOKENS = re.compile(r"\\.|\*+|.", re.DOTALL)
_WILDCARD_LITERALS = re.compile(r"(\\.)|[^*?\\]+", re.DOTALL)


@dataclass(frozen=True)
class TermPattern(ABC):
    kind: ClassVar[str]  # the query type, for error messages

    text: str
    case_insensitive: bool = False

    @abstractmethod
    def matches_term(self, term: str) -> bool: ...

    @abstractmethod
    def find_matching_terms(self, sorted_terms: SortedTerms) -> tuple[Array, Scores | None]:
        """Returns the sorted ordinals of matching terms, and their boosts (None if uniform)."""

    @abstractmethod
    def format_query(self, field: str) -> str: ...

    def validate_pattern(self) -> None:
        """Raises an error if the pattern is malformed or too complex to determinize."""
        self.matches_term("")

    def normalize_text(self, normalize: Callable[[str], str]) -> Self:
        return replace(self, text=normalize(self.text))


@dataclass(frozen=True)
class _AutomatonPattern(TermPattern):
    @abstractmethod
    def build_regexp_node(self, factory: RegexpNodeFactory) -> RegexpNode: ...

    def get_max_determinized_states(self) -> int:
        return DEFAULT_MAX_DETERMINIZED_STATES

    def get_automaton(self) -> Automaton:
        def build_automaton() -> Automaton:
            require_executor()
            factory = RegexpNodeFactory(self.case_insensitive, self.kind == "regexp")
            return Automaton(
                self.build_regexp_node(factory), factory, self.get_max_determinized_states()
            )

        return _AUTOMATON_CACHE.get_or_compute(self, build_automaton)

    def matches_term(self, term: str) -> bool:
        return self.get_automaton().matches_term(term)

    def find_matching_terms(self, sorted_terms: SortedTerms) -> tuple[Array, None]:
        return self.get_automaton().find_matching_terms(sorted_terms), None

    def _format_with_field(self, field: str, suffix: str = "") -> str:
        if self.case_insensitive:
            return f"CaseInsensitive{self.kind.title()}Query{{{field}:{self.text}}}"
        return f"{field}:{self.text}{suffix}"

    def format_query(self, field: str) -> str:
        return self._format_with_field(field)


class ExactTermPattern(_AutomatonPattern):
    kind = "term"

    def build_regexp_node(self, factory: RegexpNodeFactory) -> RegexpNode:
        return factory.make_string(self.text)


class PrefixPattern(_AutomatonPattern):
    kind = "prefix"

    def build_regexp_node(self, factory: RegexpNodeFactory) -> RegexpNode:
        return factory.make_concatenation([factory.make_string(self.text), factory.any_string])

    def matches_term(self, term: str) -> bool:
        return super().matches_term(term) if self.case_insensitive else term.startswith(self.text)

    def find_matching_terms(self, sorted_terms: SortedTerms) -> tuple[Array, None]:
        if self.case_insensitive:
            return super().find_matching_terms(sorted_terms)
        ord_range = sorted_terms.find_prefix_range(self.text)
        return np.arange(ord_range.start, ord_range.stop), None

    def format_query(self, field: str) -> str:
        return self._format_with_field(field, "*")


class WildcardPattern(_AutomatonPattern):
    kind = "wildcard"

    def build_regexp_node(self, factory: RegexpNodeFactory) -> RegexpNode:
        wildcard_nodes = {"*": factory.any_string, "?": factory.any_char}
        tokens = _WILDCARD_TOKENS.findall(self.text)
        return factory.make_concatenation(
            [wildcard_nodes.get(token[0]) or factory.make_char(token[-1]) for token in tokens]
        )

    def normalize_text(self, normalize: Callable[[str], str]) -> Self:
        """Normalizes only literal text, not wildcards or escaped characters."""
        text = _WILDCARD_LITERALS.sub(lambda match: match[1] or normalize(match[0]), self.text)
        return replace(self, text=text)


@dataclass(frozen=True)
class RegexpPattern(_AutomatonPattern):
    kind = "regexp"

    syntax: RegexpFlags = RegexpFlags.ALL
    max_determinized_states: int = DEFAULT_MAX_DETERMINIZED_STATES

    def build_regexp_node(self, factory: RegexpNodeFactory) -> RegexpNode:
        return parse_regexp(self.text, self.syntax, factory)

    def get_max_determinized_states(self) -> int:
        return self.max_determinized_states

    def format_query(self, field: str) -> str:
        return f"{field}:/{self.text}/"
