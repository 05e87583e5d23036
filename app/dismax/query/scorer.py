"""`Scorer`, which evaluates a query on arrays of documents.

Scorers do not exclude deleted or nested documents; the collector does.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from dismax.index.arrays import Docs, Mask, Scores, to_doc_ids
from dismax.index.candidates import Candidates
from dismax.query.explanation import Explanation
from dismax.query.impacts import UNBOUNDED, BoundWeights, ImpactsSource, MaxImpacts


class CandidateScores(NamedTuple):
    """One entry per candidate. A non-matching document scores 0; a match may also score 0.

    The arrays may be shared and must not be modified.
    """

    matched: Mask
    scores: Scores


class Scorer(ImpactsSource):
    """Subclasses must implement `set_matches`, `score` and `explain`; other overrides optimize.

    By default a scorer is its own `ImpactsSource`, and `get_max_impact` returns its maximum score.
    """

    max_doc: int  # the size of the snapshot's doc id space
    cost: int  # about the number of matches or more; 0 only if there are none
    min_match_count = 0  # lower bound on the number of live matches
    is_constant_score = False  # all matches have the same score
    has_positive_scores = False  # every match scores above 0, so a score of 0 means no match
    # Can raise an error (a script, for example), so it must be evaluated only on documents that the
    # other clauses accept.
    requires_two_phase = False

    @abstractmethod
    def set_matches(self, mask: Mask) -> None:
        """Sets `mask[doc]` for every match and leaves other entries unchanged (`intoBitSet`)."""

    @abstractmethod
    def score(self, candidates: Candidates) -> CandidateScores: ...

    @abstractmethod
    def explain(self, candidates: Candidates) -> list[Explanation]:
        """Returns one explanation per candidate, including non-matching candidates."""

    def get_match_mask(self) -> Mask:
        """Returns the mask of matches. The array may be shared and must not be modified."""
        mask = np.zeros(self.max_doc, np.bool_)
        self.set_matches(mask)
        return mask

    def get_filter_mask(self) -> Mask | None:
        """Returns a superset of the matches, if it is worth applying before `score`."""
        return None

    def get_docs(self) -> Docs:
        return to_doc_ids(self.get_match_mask())

    def match_candidates(self, candidates: Candidates) -> Mask:
        """Returns whether each of `candidates` matches."""
        return self.score(candidates).matched

    def get_max_impact(self) -> float:
        return UNBOUNDED

    def get_impact_sources(self) -> list[ImpactsSource]:
        """Returns posting lists whose union contains every match."""
        return [self]

    def get_max_score(self, max_impacts: MaxImpacts) -> float:
        """Returns an upper bound on the score given `max_impacts`, or `NO_MATCH`."""
        return max_impacts[self]

    def add_bound_weights(self, max_impacts: MaxImpacts, weights: BoundWeights) -> float:
        """Adds the terms of a linear bound to `weights`, and returns its constant.

        No remaining document scores above the constant plus the weighted sum of its impacts.
        """
        return max(self.get_max_score(max_impacts), 0)
