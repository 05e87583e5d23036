"""Selects the segments to merge. Only adjacent ones merge, which preserves document order."""

import math
from collections.abc import Sequence

from dismax.common.memory_budget import MEMORY_BUDGET
from dismax.index.segment import Leaf

# A segment is merged with all later ones if it has fewer documents than this multiple of theirs.
# Each ratio gives O(log n) segments and O(log n) copies of a document.
SEARCH_SIZE_RATIO = 4.0  # before a search: few segments
INDEXING_SIZE_RATIO = 1 / 7  # during a load: few copies
FORCED_SIZE_RATIO = math.inf
_MAX_DELETED_RATIO = 0.25
# A search pays for each segment, so unflushed ones that together are this small always merge.
_FLOOR_SEGMENT_BYTES = 128 << 10
_MAX_SEGMENT_BYTES = 1 << 30


def get_max_segment_bytes() -> int:
    """A merge may need as much memory as its result is large."""
    return min(_MAX_SEGMENT_BYTES, MEMORY_BUDGET.limit_bytes // 6)


def select_merges(leaves: Sequence[Leaf], size_ratio: float, max_bytes: float) -> list[range]:
    """Returns disjoint ranges of `leaves`, last first. No result is much above `max_bytes`.

    Only a range that ends with the last leaf can be without live documents, because later
    segments use the terms that a segment defines.
    """
    merges: list[range] = []
    end = len(leaves)
    while end:
        start, earliest = _select_merge_start(leaves, end, size_ratio, max_bytes)
        if start < end:
            if not any(map(len, leaves[start:end])) and end < len(leaves):
                end = merges.pop().stop if merges and merges[-1].start == end else end + 1
            merges.append(range(start, end))
        end = earliest
    return merges


def _select_merge_start(
    leaves: Sequence[Leaf], end: int, size_ratio: float, max_bytes: float
) -> tuple[int, int]:
    """Returns where a merge up to `end` starts, and the earliest start within `max_bytes`."""
    start, doc_count, byte_count = end, 0, 0.0
    for index in reversed(range(end)):
        leaf = leaves[index]
        leaf_bytes = leaf.segment.nbytes * len(leaf) / len(leaf.segment)
        if doc_count and byte_count + leaf_bytes > max_bytes:
            return start, index + 1
        # Merging at half of the limit keeps segments from piling up just below it.
        fills_segment = doc_count and leaf_bytes < byte_count > max_bytes / 2
        is_below_floor = not leaf.segment.file and byte_count + leaf_bytes < _FLOOR_SEGMENT_BYTES
        max_deleted = (
            0 if size_ratio == FORCED_SIZE_RATIO else _MAX_DELETED_RATIO * len(leaf.segment)
        )
        if (
            len(leaf.deleted_docs) > max_deleted
            or (doc_count and (is_below_floor or len(leaf) < size_ratio * doc_count))
            or fills_segment
        ):
            start = index
        doc_count += len(leaf)
        byte_count += leaf_bytes
    return start, 0
