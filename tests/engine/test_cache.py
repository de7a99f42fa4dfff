from bssgui.engine.fitting.cache import Cache


def test_a_value_that_was_under_way_when_the_cache_was_cleared_is_not_kept():
    cache = Cache(2)
    assert cache.get("key", lambda: cache.clear() or "value") == "value"
    assert cache.peek("key") is None
