"""What the window's process holds on to while nothing is open, and through what."""

import ctypes
import gc
import platform
import sys
import threading
import time
import traceback
from collections import Counter, defaultdict, deque

from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QApplication

from bssgui.engine.result import Result
from bssgui.project.project import Project


class HeapCounts(ctypes.Structure):
    """glibc's `struct mallinfo2`."""

    _fields_ = (("_", ctypes.c_size_t * 4), ("mapped", ctypes.c_size_t), ("__", ctypes.c_size_t * 2),
                ("in_use", ctypes.c_size_t), ("___", ctypes.c_size_t * 2))  # fmt: skip


def allocated_mb() -> int:
    """Of NumPy, Qt and all else; 0 without glibc. Resident size would also count what is freed and kept for reuse."""
    if platform.libc_ver()[0] != "glibc":
        return 0
    count = ctypes.CDLL(None).mallinfo2
    count.restype = HeapCounts
    return (count().mapped + count().in_use) >> 20


def footprint() -> dict[str, int]:
    """What is held while nothing is open."""
    for _ in range(3):  # what threads have posted is still in the queue, and the sound is fading out
        time.sleep(0.1)
        QApplication.processEvents()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    for kept in ("last_exc", "last_value", "last_traceback"):  # a crash is reported once, not also as a leak
        vars(sys).pop(kept, None)
    gc.unfreeze()  # or what the window was built from would be hidden from the count
    gc.collect()
    kinds = Counter(map(type, gc.get_objects()))
    return {
        "MB": allocated_mb(),
        "objects": kinds.total(),
        "projects": kinds[Project],
        "results": kinds[Result],
        "widgets": len(QApplication.allWidgets()),
        "threads": threading.active_count(),
    }


def holders() -> list[str]:
    """For each project and result that is alive, the shortest chain of references to it from a part of the window."""
    objects = gc.get_objects()
    referrers = defaultdict(list)
    for each in objects:
        for held in gc.get_referents(each):
            referrers[id(held)].append(each)

    def chain_to(leaked: object) -> list[object]:
        chains, seen, chain = deque([[leaked]]), {id(leaked)}, [leaked]
        while chains and not issubclass(type((chain := chains.popleft())[0]), QObject | type(sys)):
            chains += [[each, *chain] for each in referrers[id(chain[0])] if id(each) not in seen]
            seen |= set(map(id, referrers[id(chain[0])]))
        return chain

    return [" → ".join(map(_name, chain_to(each))) for each in objects if type(each) in (Project, Result)]


def at_work() -> str:
    """Where each of the window's tasks is."""
    frames = sys._current_frames()
    tasks = [thread.ident for thread in threading.enumerate() if thread.name == "bssgui-task"]
    return "\n".join("".join(traceback.format_stack(frames[task])[3:]) for task in tasks if task in frames)


def _name(thing: object) -> str:
    return getattr(thing, "__qualname__", type(thing).__qualname__)
