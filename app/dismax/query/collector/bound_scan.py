"""Bounds the score of every document at once, for queries whose terms are all common.

No single term's impact then excludes many documents, but the sum of the impacts does.
"""

import math

import numpy as np

from dismax.common.cancellation import check_cancelled
from dismax.index.arrays import Docs, Mask
from dismax.query.impacts import IMPACT_LEVELS, BoundWeights, MaxImpacts
from dismax.query.scorer import Scorer

# Fractions of all documents: that a round would score, and that have a common term.
_MIN_FRACTION = 1 / 8
_MIN_FRACTION_WITH_COMMON_TERMS = 1 / 50
_COMMON_TERM_FRACTION = 1 / 12
_MAX_TERMS = 32
_MAX_MULTIPLIER_SUM = np.iinfo(np.uint16).max // IMPACT_LEVELS


def is_scan_cheaper(batch: list[Docs], max_impacts: MaxImpacts, max_doc: int) -> bool:
    """Whether a scan is likely to cost less than scoring `batch` and the later rounds."""
    fraction = sum(map(len, batch)) / max_doc
    if fraction < _MIN_FRACTION_WITH_COMMON_TERMS:
        return False
    min_cost = min(source.cost for source, impact in max_impacts.items() if impact >= 0)
    return fraction >= _MIN_FRACTION or min_cost >= _COMMON_TERM_FRACTION * max_doc


def find_competitive_docs(
    scorer: Scorer, max_impacts: MaxImpacts, min_competitive_score: float
) -> Mask | None:
    """Returns a superset of the remaining documents that can reach `min_competitive_score`.

    Returns None if the terms' impacts exclude no document.
    """
    weights: BoundWeights = {}
    min_term_score = min_competitive_score - scorer.add_bound_weights(max_impacts, weights)
    weight_sum = sum(weights.values())
    if min_term_score <= 0 or not 0 < weight_sum < math.inf or len(weights) > _MAX_TERMS:
        return None
    scale = (_MAX_MULTIPLIER_SUM - len(weights)) / weight_sum  # leaves room to round each up
    bounds = np.zeros(scorer.max_doc, np.uint16)
    for source, weight in weights.items():
        check_cancelled()
        source.add_impact_levels(bounds, np.uint16(math.ceil(weight * scale)))
    return bounds >= int(min(min_term_score, weight_sum) * scale * IMPACT_LEVELS)
