import math
import random
from collections import defaultdict
from itertools import product

import numpy as np
import pytest

from dismax.index.doc_values import DocValuesColumn


def test_a_column_returns_the_sorted_values_of_each_document(random_index):
    docs = sorted(random.Random(0).sample(list(random_index.sources), 200))
    doc_indices, values = random_index.snapshot.get_column("numbers").get_values(np.array(docs))
    values_by_doc = defaultdict(list)
    for doc_index, value in zip(doc_indices.tolist(), values.tolist(), strict=True):
        values_by_doc[docs[doc_index]].append(value)
    for doc in docs:
        assert values_by_doc[doc] == sorted(random_index.sources[doc].get("numbers", [])), doc


def test_a_range_matches_the_documents_with_a_value_inside_it(random_index):
    column, rng = random_index.snapshot.get_column("numbers"), random.Random(1)
    ranges = [sorted(rng.sample(range(-310, 310), 2)) for _ in range(5)]
    # Bounds outside the narrowest dtype of the values must not wrap around.
    for low, high in [*ranges, (7, 7), (-(2**63), 2**63 - 1), (2**16, 2**16 + 300)]:
        is_match = column.match_range(low, high).tolist()
        for doc, source in random_index.sources.items():
            expected = any(low <= value <= high for value in source.get("numbers", []))
            assert is_match[doc] == expected, (low, high, doc)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        (np.int8, [-128, 0, 127]),
        (np.int64, [-(2**63), -(2**63) + 300]),
        (np.int64, [-(2**63), 0, 2**63 - 1]),
        (np.int64, [1_700_000_000_000, 1_700_000_000_001, 1_704_000_000_000]),
        (np.uint64, [2**64 - 70_000, 2**64 - 1]),
        (np.float64, [-1.5, math.nan, 2.5]),
    ],
)
@pytest.mark.parametrize("doc_step", [1, 2, 20])
def test_a_range_is_exact_at_the_limits_of_a_dtype(dtype, values, doc_step):
    docs = np.arange(len(values), dtype=np.int32) * doc_step
    column = DocValuesColumn(len(values) * doc_step, docs, np.array(values, dtype))
    for low, high in product([value for value in values if not math.isnan(value)], repeat=2):
        expected = [doc for doc, value in zip(docs, values, strict=True) if low <= value <= high]
        assert column.match_range(low, high).nonzero()[0].tolist() == expected, (low, high)
