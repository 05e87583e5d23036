import random

import numpy as np
import pytest

from dismax.query.join.nested import BlockJoinIndex
from tests.index_builder import IndexBuilder

NESTED = {"type": "nested"}


@pytest.mark.parametrize("levels", [("a", None), ("a.b", None), ("a.b", "a"), ("c", None)])
def test_the_ancestor_mask_has_the_ancestor_of_each_selected_child(levels):
    rng = random.Random(0)
    builder = IndexBuilder({"a": NESTED | {"properties": {"b": NESTED}}, "c": NESTED})

    def generate_source():
        objects = [{"b": [{}] * rng.choice([0, 1, 2, 70])} for _ in range(rng.randrange(4))]
        return {"a": objects, "c": [{}] * rng.randrange(3)}

    for size in (60, 7):
        builder.flush()
        builder.add_segment({f"{size}-{number}": generate_source() for number in range(size)})
    snapshot = builder.get_view().snapshot
    block_join = BlockJoinIndex.get_or_build(snapshot, *levels)
    for density in (0, 0.02, 0.5, 1):
        mask = np.random.default_rng(0).random(snapshot.max_doc) < density
        expected = sorted(set(block_join.ancestor_by_doc[mask].tolist()) - {-1})
        assert block_join.get_ancestor_mask(mask).nonzero()[0].tolist() == expected
