"""The order in which Tab visits the controls: as they stand on screen, and not as they happened to be made."""

from collections.abc import Iterator
from functools import cmp_to_key
from itertools import pairwise

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget


def order_tabs(window: QWidget) -> None:
    for first, second in pairwise(list(_stops(window))):
        QWidget.setTabOrder(first, second)


def _stops(parent: QWidget) -> Iterator[QWidget]:
    children = parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly)
    for child in sorted((each for each in children if each.isVisible() and not each.isWindow()), key=_READING):
        if child.focusPolicy() & Qt.FocusPolicy.TabFocus and not child.focusProxy():
            yield child
        yield from _stops(child)


def _compare(first: QWidget, second: QWidget) -> int:
    in_one_row = first.y() <= second.geometry().bottom() and second.y() <= first.geometry().bottom()
    return first.x() - second.x() if in_one_row else first.y() - second.y()


_READING = cmp_to_key(_compare)
