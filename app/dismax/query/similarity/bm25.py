"""BM25, bit-exact with Elasticsearch. Preserve the order and precision of every operation."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from dismax.common.java.floats import f32, format_java_float, to_json_float
from dismax.index.arrays import Array, Scores
from dismax.index.inverted import norms
from dismax.mapping.similarity import Similarity
from dismax.query.explanation import F32_ONE, Explanation

_LENGTH_TABLE = norms.LENGTH_TABLE.astype(np.float32)
# Replaces the infinity that k1 = 0 produces: it saturates equally, and 0 times it is 0, not NaN.
_MAX_INVERSE_NORM = f32(1e25)
_AVERAGE_LENGTH_STEP = 1.02
_MAX_SAFE_NORM_FACTOR = 2**21
_MIN_SAFE_WEIGHT = 1e-25


def compute_idf_argument(doc_counts: Any, doc_freqs: Any) -> Any:
    """Returns the number whose logarithm is the idf, for scalars or arrays."""
    return 1 + (doc_counts - doc_freqs + 0.5) / (doc_freqs + 0.5)


class Bm25FieldStatistics:
    """A field's collection statistics and its inverse norm for each of the 256 norm values."""

    def __init__(self, similarity: Similarity, doc_count: int, token_count: int) -> None:
        self.is_boolean = similarity.type == "boolean"
        self.k1, self.b = f32(0 if self.is_boolean else similarity.k1), f32(similarity.b)
        self.legacy_factor = F32_ONE + self.k1
        self.doc_count = doc_count
        self.average_length = f32(token_count / doc_count if doc_count else 1)
        self.inverse_norms = self._compute_inverse_norms(self.average_length)
        # Score bounds round avgdl up to a power of 1.02, so cached impacts survive small writes.
        self._average_length_exponent = math.ceil(
            math.log(self.average_length, _AVERAGE_LENGTH_STEP)
        )
        self.impacts_cache_key = (float(self.k1), float(self.b), self._average_length_exponent)
        # dl / avgdl <= doc_count. Above this limit, a match's score could round down to 0.
        self.is_underflow_safe = self.k1 * (1 + doc_count) < _MAX_SAFE_NORM_FACTOR
        self._length_explanations: dict[int, tuple[Explanation, ...]] = {}

    @cached_property
    def upper_bound_inverse_norms(self) -> Scores:
        return self._compute_inverse_norms(f32(_AVERAGE_LENGTH_STEP**self._average_length_exponent))

    def _compute_inverse_norms(self, average_length: np.float32) -> Scores:
        with np.errstate(divide="ignore", over="ignore"):
            inverse = F32_ONE / (
                self.k1 * ((F32_ONE - self.b) + self.b * _LENGTH_TABLE / average_length)
            )
        capped: Scores = np.minimum(inverse, _MAX_INVERSE_NORM)
        return capped

    def compute_idf(self, doc_freq: int) -> np.float32:
        return f32(math.log(compute_idf_argument(self.doc_count, doc_freq)))

    def explain_idf(self, doc_freq: int) -> Explanation:
        return Explanation.match(
            self.compute_idf(doc_freq),
            "idf, computed as log(1 + (N - n + 0.5) / (n + 0.5)) from:",
            Explanation(doc_freq, "n, number of documents containing term"),
            Explanation(self.doc_count, "N, total number of documents with field"),
        )

    def explain_length(self, norm: int) -> tuple[Explanation, ...]:
        if norm not in self._length_explanations:
            self._length_explanations[norm] = (
                Explanation.match(self.k1, "k1, term saturation parameter"),
                Explanation.match(self.b, "b, length normalization parameter"),
                Explanation.match(
                    _LENGTH_TABLE[norm], "dl, length of field" + " (approximate)" * (norm > 39)
                ),
                Explanation.match(self.average_length, "avgdl, average length of field"),
            )
        return self._length_explanations[norm]


NO_STATISTICS = Bm25FieldStatistics(Similarity.model_construct(type="BM25"), 0, 0)


def compute_bm25[Floats: (np.float32, Scores)](
    weights: Any, freqs: Floats, inverse_norms: Floats
) -> Floats:
    """Returns the BM25 score for float32 arrays or scalars; 0 where `freqs` is 0."""
    scores: Floats = weights - weights / (F32_ONE + freqs * inverse_norms)
    return scores


class Bm25SimScorer:
    """Scores a term or pseudo-term, like Lucene's `SimScorer`.

    For a phrase, `doc_freqs` has one entry per term and their idf values are summed.
    """

    __slots__ = ("_boost", "_doc_freqs", "_idf", "statistics", "weight")

    def __init__(
        self, statistics: Bm25FieldStatistics, boost: np.float32, doc_freqs: Sequence[int]
    ) -> None:
        self.statistics = statistics
        self._doc_freqs = doc_freqs
        self._boost = boost * statistics.legacy_factor
        if len(doc_freqs) == 1:
            self._idf = statistics.compute_idf(doc_freqs[0])
        else:
            self._idf = f32(sum(float(statistics.compute_idf(doc_freq)) for doc_freq in doc_freqs))
        self.weight = boost if statistics.is_boolean else self._boost * self._idf

    @property
    def has_positive_scores(self) -> bool:
        return bool(self.statistics.is_underflow_safe and self.weight > _MIN_SAFE_WEIGHT)

    def compute_scores(self, freqs: Scores, norm_bytes: Array) -> Scores:
        return compute_bm25(self.weight, freqs, self.statistics.inverse_norms.take(norm_bytes))

    def explain_scores(
        self, freqs: Scores, norm_bytes: Array, freq_template: str, *, sums_idf: bool = False
    ) -> list[Explanation | None]:
        """Returns None where `freqs` is 0. `{}` in `freq_template` is replaced by the frequency."""
        keys = list(zip(freqs.tolist(), norm_bytes.tolist(), strict=True))
        distinct_keys = [key for key in set(keys) if key[0]]
        if not distinct_keys:
            return [None] * len(keys)
        idf_explanations = [self.statistics.explain_idf(doc_freq) for doc_freq in self._doc_freqs]
        factors = [
            Explanation.match(self._idf, "idf, sum of:", *idf_explanations)
            if sums_idf
            else idf_explanations[0]
        ]
        if self._boost != 1:
            factors.insert(0, Explanation.match(self._boost, "boost"))
        explanation_by_key = {
            key: self._explain_score(*key, factors, freq_template) for key in distinct_keys
        }
        return list(map(explanation_by_key.get, keys))

    def _explain_score(
        self, freq: float, norm: int, factors: list[Explanation], freq_template: str
    ) -> Explanation:
        freq32, freq_explanation, description = _explain_freq(freq, freq_template)
        inverse_norm = self.statistics.inverse_norms[norm]
        score = compute_bm25(self.weight, freq32, inverse_norm)
        if self.statistics.is_boolean:
            boost = Explanation.match(score, "boost, query boost")
            return Explanation.match(score, "score(BooleanWeight), computed from:", boost)
        tf_explanation = Explanation(
            to_json_float(compute_bm25(F32_ONE, freq32, inverse_norm)),
            "tf, computed as freq / (freq + k1 * (1 - b + b * dl / avgdl)) from:",
            (freq_explanation, *self.statistics.explain_length(norm)),
        )
        return Explanation(to_json_float(score), description, (*factors, tf_explanation))


@lru_cache(maxsize=256)
def _explain_freq(freq: float, freq_template: str) -> tuple[np.float32, Explanation, str]:
    """Returns `freq` as float32, its explanation, and the parent node's description."""
    formatted_freq = format_java_float(f32(freq))
    description = f"score(freq={formatted_freq}), computed as boost * idf * tf from:"
    return (
        f32(freq),
        Explanation.match(f32(freq), freq_template.format(formatted_freq)),
        description,
    )
