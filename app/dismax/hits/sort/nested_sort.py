"""The `nested` option of a sort: selects the nested docs whose values sort their ancestor."""

from functools import reduce

import numpy as np

from dismax.common.model import Int, Model, Text
from dismax.common.parsers import TokenParser
from dismax.dsl.clause import AnyClause
from dismax.dsl.context import SearchExecutionContext
from dismax.dsl.root_query import build_root_query, create_shard_error
from dismax.errors import ApiError, IllegalArgumentError, ParsingError
from dismax.index.arrays import Docs, Mask, concatenate_ranges, mark_run_starts
from dismax.index.doc_values import DocValuesColumn
from dismax.query.join.nested import BlockJoinIndex, get_docs_at_path
from dismax.query.query import build_scorer

_NO_LIMIT = 2**31 - 1


class NestedSortOptions(Model):
    label = "nested"
    parser = TokenParser(
        IllegalArgumentError, unknown_key="malformed nested sort format, unknown field name [{key}]"
    )
    nullable_keys = ()

    path: Text | None = None
    filter: AnyClause | None = None
    max_children: Int = _NO_LIMIT
    nested: NestedSortOptions | None = None

    @classmethod
    def build_invalid_value_error(cls, key: str, error: ApiError) -> ApiError:
        return ParsingError("Expected filter element.", cause=error) if key == "filter" else error

    def map_to_parents(
        self, column: DocValuesColumn, context: SearchExecutionContext, docs: Docs
    ) -> DocValuesColumn:
        """Returns the values of the selected nested docs, by their ancestor's index in `docs`."""
        is_child = self._select_children(context, None)
        if is_child is None:
            doc_indices, values = column.get_values(docs)
            return DocValuesColumn(len(docs), doc_indices.astype(np.int32), values)
        parents = get_docs_at_path(context.searcher.snapshot, context.nested_path)
        # A doc's descendants are between it and the previous of `parents`.
        parent_indices = parents.searchsorted(docs)
        first_children = (parents.take(parent_indices - 1) + 1) * (parent_indices > 0)
        starts = column.starts.take(first_children)
        counts = column.starts.take(docs) - starts
        entries = concatenate_ranges(starts, counts)
        child_docs = column.docs.take(entries)
        is_selected = is_child.take(child_docs)
        parent_docs = np.arange(len(docs), dtype=np.int32).repeat(counts).compress(is_selected)
        values = column.values.take(entries.compress(is_selected), axis=0)
        if self.max_children != _NO_LIMIT:
            child_counts = mark_run_starts(child_docs[is_selected]).cumsum()
            first_counts = np.maximum.accumulate(child_counts * mark_run_starts(parent_docs))
            is_within_limit = child_counts - first_counts < self.max_children
            parent_docs, values = parent_docs[is_within_limit], values[is_within_limit]
        return DocValuesColumn(len(docs), parent_docs, values)

    def _select_children(
        self, context: SearchExecutionContext, is_parent: Mask | None
    ) -> Mask | None:
        """`is_parent` is the selection of the enclosing level. Returns None without a `path`."""
        if self.path is None:
            return None
        if self.nested and self.nested.max_children != _NO_LIMIT:
            reason = "max_children is only supported on top level of nested sort"
            raise create_shard_error(reason, context)
        if self.path not in context.mapping.nested_paths:
            reason = f"[nested] failed to find nested object under path [{self.path}]"
            raise create_shard_error(reason, context)
        searcher, child_context = context.searcher, context.create_child_context(self.path)
        masks = []
        if self.filter:
            query = build_root_query(self.filter, child_context)
            masks.append(build_scorer(query, searcher).get_match_mask())
        # The outermost filter is not restricted to the docs at `path`.
        if is_parent is not None or not masks:
            join = BlockJoinIndex.get_or_build(searcher.snapshot, self.path, context.nested_path)
            masks.append(join.ancestor_by_doc >= 0)
            if is_parent is not None:
                masks.append(is_parent.take(join.ancestor_by_doc))
        is_child = reduce(np.logical_and, masks)
        return self.nested._select_children(child_context, is_child) if self.nested else is_child
