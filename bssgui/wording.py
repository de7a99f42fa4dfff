"""Phrases that the window, the command line and the errors share."""

from collections.abc import Iterable


def counted(count: int, noun: str) -> str:
    """“1 source”, “3 sources”."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Iterable[str]) -> str:
    """Such as “1, 2 and 3”."""
    texts = list(items)
    return " and ".join(filter(None, [", ".join(texts[:-1]), *texts[-1:]]))
