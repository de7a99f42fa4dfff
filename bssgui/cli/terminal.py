"""What commands show while they work. Results go to standard output, and all else to standard error."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bssgui.engine.exporting.export import Exported, Report


@contextmanager
def progress_bar(quiet: bool, title: str = "") -> Iterator[Report]:
    """A bar with the time left, shown on a terminal alone. It starts afresh when the fraction falls."""
    from tqdm import tqdm

    # Its own lock starts a helper process, which in the self-contained app would be bssgui again.
    tqdm.set_lock(threading.RLock())
    form = "{desc:<24} {percentage:3.0f}%|{bar}| {elapsed}, {remaining} left"
    with tqdm(total=1.0, disable=quiet or None, leave=False, bar_format=form, smoothing=0, miniters=0) as bar:

        def report(stage: str, fraction: float) -> None:
            bar.set_description_str(f"{title}{stage}", refresh=False)
            if fraction < bar.n:
                bar.reset()
            bar.n = fraction
            bar.update(0)

        yield report


def tell(sentence: str) -> None:
    print(sentence, file=sys.stderr)


def list_files(exported: Exported, quiet: bool) -> None:
    for note in exported.notes:
        tell(note)
    for path in () if quiet else exported.paths:
        print(path)
