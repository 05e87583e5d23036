"""`MultiTermQuery`, which matches all terms accepted by a pattern, and its rewrite methods."""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, repeat
from typing import Literal

import numpy as np

from dismax.errors import IllegalArgumentError
from dismax.index.arrays import Mask
from dismax.index.inverted.field_index import FieldIndex
from dismax.index.inverted.term_dictionary import SortedTerms
from dismax.query.compound.boolean import build_disjunction
from dismax.query.compound.boost import BoostQuery
from dismax.query.compound.constant_score import ConstantScoreQuery
from dismax.query.filter.bit_set import BitSetQuery
from dismax.query.multi_term.term_patterns import TermPattern
from dismax.query.query import Query, RewriteContext
from dismax.query.searcher import IndexSearcher
from dismax.query.term.term import TermQuery

MAX_CLAUSE_COUNT = 4096


def check_clause_count(count: int) -> None:
    if count > MAX_CLAUSE_COUNT:
        raise IllegalArgumentError(
            f"Query rewrite failed: too many clauses; maxClauseCount is set to {MAX_CLAUSE_COUNT}"
        )


@dataclass(frozen=True, slots=True)
class RewriteMethod:
    """Rewrites a pattern to one clause per term, unless `scoring` is "mask"."""

    scoring: Literal["mask", "constant", "terms", "boosts", "blended"]
    max_expansions: int | None = None  # None: all terms, up to `MAX_CLAUSE_COUNT`


@dataclass(frozen=True, slots=True)
class MultiTermQuery(BitSetQuery):
    field: str
    pattern: TermPattern
    rewrite_method: RewriteMethod | None = None  # None: constant score

    def compute_mask(self, searcher: IndexSearcher) -> Mask:
        field_index = searcher.snapshot.get_field_index(self.field)
        term_ids = [
            run.term_ids.take(self.pattern.find_matching_terms(run)[0])
            for run in field_index.term_dictionary.sorted_runs
        ]
        return field_index.get_docs_with_terms(np.sort(np.concatenate(term_ids)))

    def check_max_expansions(self, field_index: FieldIndex) -> None:
        is_zero = self.rewrite_method is not None and self.rewrite_method.max_expansions == 0
        if is_zero and collect_top_terms(field_index, self.pattern, 1):
            raise IllegalArgumentError("the size of a [top_terms] rewrite must be at least 1")

    def rewrite(self, context: RewriteContext) -> Query:
        if self.rewrite_method is None:
            return self
        field_index = context.searcher.snapshot.get_field_index(self.field)
        scoring, max_expansions = self.rewrite_method.scoring, self.rewrite_method.max_expansions
        self.check_max_expansions(field_index)
        terms = collect_top_terms(field_index, self.pattern, max_expansions)
        blended_doc_freq = None
        # Without a shared doc_freq, the rarest misspelling would score highest.
        if scoring == "blended":
            blended_doc_freq = max(
                [field_index.get_postings(term).doc_freq for term, _ in terms], default=0
            )
        clauses = []
        for term, boost in terms:
            query = TermQuery(self.field, term, blended_doc_freq)
            clause = ConstantScoreQuery(query) if scoring == "boosts" else query
            clauses.append(clause if boost == 1 else BoostQuery(clause, boost))
        disjunction = build_disjunction(clauses)
        return ConstantScoreQuery(disjunction) if scoring == "constant" else disjunction

    def __str__(self) -> str:
        return self.pattern.format_query(self.field)


@dataclass(frozen=True, slots=True)
class UnmatchedPatternQuery(MultiTermQuery):
    """A pattern on a field for which Lucene has no terms, although dismax may have some."""

    def compute_mask(self, searcher: IndexSearcher) -> Mask:
        return np.zeros(searcher.max_doc, np.bool_)

    def rewrite(self, context: RewriteContext) -> Query:
        return build_disjunction(()) if self.rewrite_method else self


def collect_top_terms(
    field_index: FieldIndex, pattern: TermPattern, max_expansions: int | None
) -> list[tuple[str, float]]:
    """Returns (term, boost) for the `max_expansions` highest-boosted terms, sorted by term.

    Terms that occur only in deleted documents are skipped.
    """
    runs = field_index.term_dictionary.sorted_runs
    ranked_terms = heapq.merge(*(_rank_matching_terms(pattern, run) for run in runs))
    terms = ((term, max(-negated_boost, 0.0)) for negated_boost, term in ranked_terms)
    live_terms = (pair for pair in terms if field_index.get_postings(pair[0]).doc_freq)
    top_terms = sorted(
        islice(
            live_terms,
            MAX_CLAUSE_COUNT + 1
            if max_expansions is None
            else min(max_expansions, MAX_CLAUSE_COUNT + 1),
        )
    )
    check_clause_count(len(top_terms))
    return top_terms


def _rank_matching_terms(pattern: TermPattern, run: SortedTerms) -> Iterator[tuple[float, str]]:
    """Yields (negated boost, term) in ascending order."""
    term_ords, boosts = pattern.find_matching_terms(run)
    if not len(term_ords):
        return iter(())
    if boosts is None:
        return zip(repeat(-1.0), map(run.terms.__getitem__, map(int, term_ords)))
    order = (-boosts).argsort(kind="stable")
    terms = map(run.terms.__getitem__, term_ords[order].tolist())
    return zip((-boosts[order]).tolist(), terms, strict=True)
