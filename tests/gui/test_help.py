import re

import pytest
from PySide6.QtCore import QPoint, Qt, QUrl
from PySide6.QtGui import QTextDocument

from bssgui.gui.manual import PAGES, Manual
from bssgui.resources import MANUAL


@pytest.fixture
def manual(user, window):
    user.press("Ctrl+F1")
    manual = window.findChild(Manual)
    assert manual.isVisible()
    return manual


def title(manual):
    return manual.page.document().firstBlock().text()


def test_the_manual_lists_every_page_and_shows_its_pictures(user, manual):
    assert sorted(PAGES) == sorted(path.stem for path in MANUAL.glob("*.md"))
    for row, name in enumerate(PAGES):
        assert title(manual) == manual.pages.item(row).text()
        for picture in re.findall(r"!\[.*?\]\((.*?)\)", (MANUAL / f"{name}.md").read_text("utf-8")):
            image = manual.page.document().resource(QTextDocument.ResourceType.ImageResource, QUrl(picture))
            assert 0 < image.width() < manual.page.viewport().width()
        user.qtbot.keyClick(manual.pages, Qt.Key.Key_Down)


def test_every_link_leads_to_its_page_and_heading(manual):
    for row, name in enumerate(PAGES):
        for target, heading in re.findall(
            r"(?<!!)\[[^]]*\]\(([^#)]*)#?(.*?)\)", (MANUAL / f"{name}.md").read_text("utf-8")
        ):
            manual.pages.setCurrentRow(row)
            manual.page.anchorClicked.emit(QUrl(f"{target}#{heading}"))
            first = (MANUAL / (target or f"{name}.md")).read_text("utf-8").partition("\n")[0]
            assert title(manual) == first.strip("# ").replace("`", "")
            if heading:
                assert manual.page.textCursor().block().text().lower() == heading.replace("-", " ")


def test_turning_pages_leaves_no_old_ones_behind(user, manual):
    for row in (3, 1, 4):
        manual.pages.setCurrentRow(row)
    user.wait(
        lambda: (
            manual.findChildren(QTextDocument, options=Qt.FindChildOption.FindDirectChildrenOnly)
            == [manual.page.document()]
        )
    )


def test_a_click_follows_a_link(user, manual):
    assert manual.page.find("side views")
    user.qtbot.mouseClick(
        manual.page.viewport(), Qt.MouseButton.LeftButton, pos=manual.page.cursorRect().center() - QPoint(15, 0)
    )
    assert PAGES[manual.pages.currentRow()] == "views"


def test_search_lists_the_pages_with_the_words_and_enter_goes_round_them(user, manual):
    user.qtbot.keyClicks(manual.search, "textgrid")
    listed = {row for row in range(len(PAGES)) if not manual.pages.isRowHidden(row)}
    assert PAGES.index("file-formats") in listed and PAGES.index("methods") not in listed
    visited = set()
    for _ in range(30):
        assert manual.page.textCursor().selectedText().lower() == "textgrid"
        visited.add(manual.pages.currentRow())
        user.qtbot.keyClick(manual.search, Qt.Key.Key_Return)
    assert visited == listed and manual.isVisible()
