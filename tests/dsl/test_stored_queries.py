"""A stored query is converted once only if no request and no document can change the result."""

PROPERTIES = {"query": {"type": "percolator"}, "text": {"type": "text"}, "time": {"type": "date"}}


def percolate(api, document):
    return sorted(api.search_ids("alerts", {"percolate": {"field": "query", "document": document}}))


def test_a_stored_query_reads_the_clock_of_each_request(api, server):
    api.create_index("alerts", [{"query": {"range": {"time": {"gte": "now-1d"}}}}], PROPERTIES)
    for now_seconds, expected in ((86_400, ["0"]), (10 * 86_400, [])):
        server.cluster.clock.frozen_at = now_seconds
        assert percolate(api, {"time": "1970-01-02"}) == expected


def test_equal_queries_in_several_segments_match_unless_deleted(api):
    document = {"query": {"match": {"text": "fox"}}}
    api.create_index("alerts", [document] * 20, PROPERTIES)
    api.request_ok("POST", "/alerts/_flush")
    api.request_ok("PUT", "/alerts/_doc/new", document)
    api.request_ok("DELETE", "/alerts/_doc/3?refresh=true")
    query = {"percolate": {"field": "query", "document": {"text": "fox"}}}
    assert set(api.search_ids("alerts", query, size=30)) == {*map(str, range(20)), "new"} - {"3"}
