"""`NestedQuery`, Lucene's `ToParentBlockJoinQuery`: scores parents by their nested documents."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Literal

import numpy as np

from dismax.index.arrays import Array, Docs, Mask, Scores, mark_run_starts, to_doc_ids
from dismax.index.candidates import Candidates
from dismax.index.doc_values import DocValuesColumn
from dismax.index.snapshot import IndexSnapshot
from dismax.mapping.document.batch import NESTED_PATH
from dismax.query.compound.delegating import DelegatingQuery
from dismax.query.explanation import Explanation
from dismax.query.impacts import ImpactsSource, MaxImpacts
from dismax.query.query import Query, RewriteContext
from dismax.query.scorer import CandidateScores, Scorer
from dismax.query.searcher import IndexSearcher

ScoreMode = Literal["avg", "max", "min", "sum", "none"]

_LOOKUP_COST = 64  # of mapping one child to its ancestor, in mask entries
_MODE_NAMES = {"avg": "Avg", "max": "Max", "min": "Min", "sum": "Total", "none": "None"}
_REDUCERS: dict[str, np.ufunc] = {"max": np.maximum, "min": np.minimum}


def get_docs_at_path(snapshot: IndexSnapshot, path: str | None) -> Docs:
    """Returns the doc ids at nested `path` (None: root documents), including deleted ones."""
    if path is not None:
        return snapshot.get_field_index(NESTED_PATH).get_postings(path).get_docs()
    if (distances := snapshot.parent_distances) is None:
        return np.arange(snapshot.max_doc, dtype=np.int32)
    return snapshot.cache.get_or_compute("root_docs", lambda: to_doc_ids(distances == 0))


def get_nested_path(snapshot: IndexSnapshot, doc: int) -> str | None:
    if snapshot.parent_distances is None or not snapshot.parent_distances.item(doc):
        return None
    path_index = snapshot.get_field_index(NESTED_PATH)
    if len(paths := path_index.term_dictionary.terms) == 1:
        return paths[0]
    column = path_index.column
    return paths[int(column.values[column.starts[doc]])]


def _to_bit_set(mask: Mask) -> int:
    return int.from_bytes(np.packbits(mask, bitorder="little").data, "little")


class BlockJoinIndex:
    """Maps the documents at one nested path to their ancestors at a higher level, and back."""

    def __init__(self, children: DocValuesColumn, ancestor_by_doc: Docs) -> None:
        self.children, self.ancestor_by_doc = children, ancestor_by_doc  # -1 for other documents
        self.nbytes = children.nbytes + 3 * ancestor_by_doc.nbytes

    @classmethod
    def get_or_build(
        cls, snapshot: IndexSnapshot, path: str, ancestor_path: str | None
    ) -> BlockJoinIndex:
        key = "block_join", path, ancestor_path
        return snapshot.cache.get_or_compute(key, cls._join_segments, snapshot, path, ancestor_path)

    @classmethod
    def _join_segments(
        cls, snapshot: IndexSnapshot, path: str, ancestor_path: str | None
    ) -> BlockJoinIndex:
        ancestor_by_doc, parts = np.full(snapshot.max_doc, -1, np.int32), []
        for doc_base, leaf in zip(snapshot.doc_bases, snapshot.leaves, strict=True):
            doc_range = doc_base, doc_base + len(leaf.segment)
            key = "block_join", path, ancestor_path
            part = leaf.segment.cache.get_or_compute(
                key, cls._build_for_segment, snapshot, doc_range, path, ancestor_path
            )
            parts.append((doc_base, part.children))
            ancestors = part.ancestor_by_doc
            if doc_base:
                ancestors = np.where(ancestors < 0, ancestors, ancestors + doc_base)
            ancestor_by_doc[slice(*doc_range)] = ancestors
        children = DocValuesColumn.concatenate_columns(snapshot.max_doc, parts)
        if len(parts) > 1:
            children.values = np.concatenate([part.values + base for base, part in parts])
        return cls(children, ancestor_by_doc)

    @classmethod
    def _build_for_segment(
        cls,
        snapshot: IndexSnapshot,
        doc_range: tuple[int, int],
        path: str,
        ancestor_path: str | None,
    ) -> BlockJoinIndex:
        """Doc ids in the result are relative to the start of `doc_range`."""
        bounds = np.array(doc_range, np.int32)
        children, ancestors = (
            docs[slice(*docs.searchsorted(bounds))] - bounds[0]
            for docs in (
                get_docs_at_path(snapshot, path),
                get_docs_at_path(snapshot, ancestor_path),
            )
        )
        # Children precede their ancestors, so a child's ancestor is the next doc id in `ancestors`.
        ancestor_indices = ancestors.searchsorted(children, side="right")
        has_ancestor = ancestor_indices < len(ancestors)
        children, ancestors = children[has_ancestor], ancestors[ancestor_indices[has_ancestor]]
        ancestor_by_doc = np.full(doc_range[1] - doc_range[0], -1, np.int32)
        ancestor_by_doc[children] = ancestors
        return cls(DocValuesColumn(len(ancestor_by_doc), ancestors, children), ancestor_by_doc)

    @cached_property
    def max_child_count(self) -> int:
        return int(np.diff(self.children.starts).max(initial=0))

    def get_children(self, doc: int) -> Docs:
        starts = self.children.starts
        return self.children.values[starts[doc] : starts[doc + 1]]

    def locate_child(self, doc: int) -> tuple[int, int]:
        """Returns the ancestor of `doc`, and the index of `doc` among its children."""
        ancestor, starts = self.ancestor_by_doc.item(doc), self.children.starts
        start, end = starts.item(ancestor), starts.item(ancestor + 1)
        return ancestor, bisect_left(self.children.values.data, doc, start, end) - start

    def get_ancestor_mask(self, mask: Mask) -> Mask:
        """Returns the mask of the ancestors of the children in `mask`.

        With one bit for each doc id, the documents before an ancestor are a run of ones in
        `non_ancestors`. Adding any child of that run carries into the ancestor's bit.
        """
        children, ancestors, non_ancestors = self._bit_sets
        carries = ((_to_bit_set(mask) & children) + non_ancestors) & ancestors
        packed = np.frombuffer(carries.to_bytes(len(mask) // 8 + 1, "little"), np.uint8)
        return np.unpackbits(packed, count=len(mask), bitorder="little").view(np.bool_)

    @cached_property
    def _bit_sets(self) -> tuple[int, int, int]:
        starts = self.children.starts
        is_ancestor = starts[1:] > starts[:-1]
        is_child = self.ancestor_by_doc >= 0
        return _to_bit_set(is_child), _to_bit_set(is_ancestor), _to_bit_set(~is_ancestor)

    def get_ancestors(self, docs: Docs) -> Docs:
        ancestors = self.ancestor_by_doc.take(docs)
        if len(ancestors) and ancestors.min() < 0:
            ancestors = ancestors.compress(ancestors >= 0)
        return ancestors.compress(mark_run_starts(ancestors))


@dataclass(frozen=True, slots=True)
class NestedQuery(DelegatingQuery):
    path: str
    parent_path: str | None
    score_mode: ScoreMode

    def rewrite(self, context: RewriteContext) -> Query:
        """As in Lucene, it remains a join even if `query` matches nothing."""
        inner = self.query.rewrite(context)
        return self if inner is self.query else replace(self, query=inner)

    def create_scorer(self, searcher: IndexSearcher, boost: np.float32) -> Scorer:
        block_index = BlockJoinIndex.get_or_build(searcher.snapshot, self.path, self.parent_path)
        return _NestedScorer(
            self.query.create_scorer(searcher, boost),
            block_index,
            self.score_mode,
            partial(get_docs_at_path, searcher.snapshot, self.parent_path),
        )

    def __str__(self) -> str:
        return f"ToParentBlockJoinQuery ({self.query})"


class _ParentImpactsSource(ImpactsSource):
    """Maps the doc ids of an `ImpactsSource` of nested documents to their parents."""

    def __init__(self, inner: ImpactsSource, block_index: BlockJoinIndex) -> None:
        self.inner, self._block_index = inner, block_index
        self.cost, self.has_impacts = inner.cost, inner.has_impacts

    def get_max_impact(self) -> float:
        return self.inner.get_max_impact()

    def get_docs(self) -> Docs:
        return self._block_index.get_ancestors(self.inner.get_docs())

    def get_competitive_docs(
        self, min_competitive_impact: float, target_count: int
    ) -> tuple[Docs, float]:
        docs, max_impact = self.inner.get_competitive_docs(min_competitive_impact, target_count)
        return self._block_index.get_ancestors(docs), max_impact


class _NestedScorer(Scorer):
    def __init__(
        self,
        child: Scorer,
        block_index: BlockJoinIndex,
        score_mode: ScoreMode,
        get_parents: Callable[[], Docs],
    ) -> None:
        self._get_parents = get_parents
        self._child, self._block_index, self._score_mode = child, block_index, score_mode
        self.max_doc, self.cost = child.max_doc, child.cost
        self.requires_two_phase = child.requires_two_phase
        self.is_constant_score = score_mode == "none" or (
            child.is_constant_score and score_mode != "sum"
        )

    def set_matches(self, mask: Mask) -> None:
        if self.cost * _LOOKUP_COST < self.max_doc:
            mask[self.get_docs()] = True
        else:
            mask |= self.get_match_mask()

    def get_match_mask(self) -> Mask:
        return self._block_index.get_ancestor_mask(self._child.get_match_mask())

    def get_docs(self) -> Docs:
        return self._block_index.get_ancestors(self._child.get_docs())

    def _get_child_candidates(self, candidates: Candidates) -> tuple[Array, Candidates]:
        parent_indices, child_docs = self._block_index.children.get_values(candidates.docs)
        return parent_indices, Candidates(child_docs, self.max_doc)

    def match_candidates(self, candidates: Candidates) -> Mask:
        parent_indices, children = self._get_child_candidates(candidates)
        matched = np.zeros(len(candidates), np.bool_)
        matched[parent_indices[self._child.match_candidates(children)]] = True
        return matched

    def score(self, candidates: Candidates) -> CandidateScores:
        scores = np.zeros(len(candidates), np.float32)
        if self._score_mode == "none":
            return CandidateScores(self.match_candidates(candidates), scores)
        parent_indices, children = self._get_child_candidates(candidates)
        child_scores = self._child.score(children)
        parent_indices = parent_indices[child_scores.matched]
        starts = mark_run_starts(parent_indices).nonzero()[0]
        matched = np.zeros(len(candidates), np.bool_)
        matched[parent_indices] = True
        scores[parent_indices[starts]] = self._combine_scores(
            child_scores.scores[child_scores.matched], starts
        )
        return CandidateScores(matched, scores)

    def _combine_scores(self, scores: Scores, starts: Array) -> Array:
        combined: Array = _REDUCERS.get(self._score_mode, np.add).reduceat(
            scores, starts, dtype=float
        )
        return (
            combined / np.diff(starts, append=len(scores))
            if self._score_mode == "avg"
            else combined
        )

    @cached_property
    def _sources(self) -> list[_ParentImpactsSource]:
        return [
            _ParentImpactsSource(source, self._block_index)
            for source in self._child.get_impact_sources()
        ]

    def get_impact_sources(self) -> list[ImpactsSource]:
        return list(self._sources)

    def get_max_score(self, max_impacts: MaxImpacts) -> float:
        child_max_score = self._child.get_max_score(
            {source.inner: max_impacts[source] for source in self._sources}
        )
        if child_max_score < 0:
            return child_max_score
        factor_by_mode = {"sum": self._block_index.max_child_count, "none": 0}
        return child_max_score * factor_by_mode.get(self._score_mode, 1)

    def explain(self, candidates: Candidates) -> list[Explanation]:
        return [
            self._explain_doc(doc, score) if matched else Explanation.no_match("Not a match")
            for doc, matched, score in zip(
                candidates.docs.tolist(), *self.score(candidates), strict=True
            )
        ]

    def _explain_doc(self, parent: int, score: np.float32) -> Explanation:
        children = self._block_index.get_children(parent)
        matched, scores = self._child.score(Candidates(children, self.max_doc))
        scores = scores[matched]
        child_index = scores.argmin() if self._score_mode == "min" else scores.argmax()
        parents = self._get_parents()
        parent_index = int(parents.searchsorted(parent))
        first_doc = parents[parent_index - 1] + 1 if parent_index else 0
        return Explanation.match(
            score,
            f"Score based on {len(scores)} child docs in range from {first_doc} to {parent - 1}, "
            f"using score mode {_MODE_NAMES[self._score_mode]}",
            *self._child.explain(
                Candidates(children[matched][child_index : child_index + 1], self.max_doc)
            ),
        )
