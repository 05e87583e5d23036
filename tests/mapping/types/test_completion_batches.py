import random

import pytest

from tests.index_builder import IndexBuilder


@pytest.mark.parametrize("analyzer", ["simple", "standard", "stop", "keyword"])
def test_a_large_bulk_indexes_the_keys_of_single_writes(analyzer):
    rng, words = random.Random(0), ["The", "fox", "of", "Ünder", "42", "a-b", "!"]
    texts = [" ".join(rng.choices(words, k=rng.randint(1, 5))) for _ in range(120)]
    term_sets = []
    for batch_size in (len(texts), 10):
        builder = IndexBuilder({"suggest": {"type": "completion", "analyzer": analyzer}})
        for start in range(0, len(texts), batch_size):
            numbers = range(start, start + batch_size)
            builder.add_segment({str(number): {"suggest": texts[number]} for number in numbers})
        field_index = builder.get_view().snapshot.get_field_index("suggest")
        term_sets.append(set(field_index.term_dictionary.terms))
    assert term_sets[0] == term_sets[1] != set()
