from itertools import count

from dismax.storage import fs_directory, sqlite_store


def test_writes_leave_the_event_loop_while_commits_are_slow(open_durable, tmp_path, monkeypatch):
    with open_durable(tmp_path) as api:
        assert not api.cluster.store.can_commit_quickly()
        for seconds_per_commit, expected in ((0, True), (0.1, False), (0, True)):
            clock = count(0, seconds_per_commit).__next__
            monkeypatch.setattr(sqlite_store, "get_monotonic_time", clock)
            for _ in range(8):
                api.request_ok("POST", "/notes/_doc", {"n": 1})
            assert api.cluster.store.can_commit_quickly() == expected


def test_writes_leave_the_event_loop_while_a_segment_is_written(
    open_durable, tmp_path, monkeypatch
):
    write_segment_file, states = fs_directory.write_segment_file, []

    def record_state(*arguments):
        states.append(api.cluster.store.can_commit_quickly())
        write_segment_file(*arguments)

    monkeypatch.setattr(sqlite_store, "get_monotonic_time", lambda: 0)
    monkeypatch.setattr(fs_directory, "write_segment_file", record_state)
    with open_durable(tmp_path) as api:
        api.request_ok("POST", "/notes/_doc", {"n": 1})
        api.request_ok("POST", "/notes/_flush")
        assert states == [False]
        assert api.cluster.store.can_commit_quickly()
