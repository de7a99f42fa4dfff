"""The manual in a window of its own, read from the pages that come with the program."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QColor, QImage, QTextBlock, QTextCursor, QTextDocument, QTextFormat, QTextTable
from PySide6.QtWidgets import QDialog, QLineEdit, QListWidget, QTextBrowser, QWidget

from bssgui.gui.look.theme import Theme
from bssgui.gui.widgets import describe, hbox, vbox
from bssgui.gui.workspace import Workspace
from bssgui.resources import MANUAL

PAGES = (
    *("window", "recording", "views", "comparing", "teaching", "command-line", "python", "auto", "methods"),
    *("scores", "results", "speed", "file-formats", "limits", "installing", "architecture"),
)
_PICTURE_PX = 720


class Manual(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual – bssgui")
        self._workspace, self._document = workspace, QTextDocument(self)
        self._path = Path()
        self._paths = [(MANUAL / f"{name}.md").resolve() for name in PAGES]
        self._texts = [path.read_text("utf-8") for path in self._paths]
        self.search = describe(QLineEdit(placeholderText="Search"), "Search", "Enter goes to the next place")
        self.pages = describe(QListWidget(), "Pages", "The pages of the manual")
        self.pages.addItems([text.partition("\n")[0].strip("# ").replace("`", "") for text in self._texts])
        self.pages.setWordWrap(True)
        self.pages.setSpacing(3)
        self.pages.setTextElideMode(Qt.TextElideMode.ElideNone)
        self.pages.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.page = QTextBrowser(openLinks=False)
        self.page.setAccessibleName("Page of the manual")
        self.page.setMinimumWidth(_PICTURE_PX + 70)
        side = vbox(spacing=6)
        for widget in (self.search, self.pages):
            widget.setFixedWidth(200)
            side.addWidget(widget)
        layout = hbox(self, spacing=8, margins=(8, 8, 8, 8))
        layout.addLayout(side)
        layout.addWidget(self.page, 1)
        self.resize(self.minimumSizeHint().width(), round(0.9 * parent.height()))

        self.pages.currentRowChanged.connect(self._turn_to)
        self.page.anchorClicked.connect(self._follow)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(self._find_next)
        workspace.theme_changed.connect(self._typeset)
        self.pages.setCurrentRow(0)

    def _turn_to(self, row: int) -> None:
        if row >= 0:
            self._show(self._paths[row])
            self.page.find(self.search.text())

    def _show(self, path: Path) -> None:
        """From its top."""
        if path != self._path:
            self._path = path
            self._typeset()
        self.page.moveCursor(QTextCursor.MoveOperation.Start)
        self.page.verticalScrollBar().setValue(0)

    def _typeset(self) -> None:
        """In a new document: Qt 6.12 can crash while it clears one that is on show."""
        path, document, old = self._path, QTextDocument(self), self._document
        document.setDefaultFont(self._workspace.theme.font())
        document.setMarkdown(path.read_text("utf-8"))
        _dress(document, self._workspace.theme)
        _add_pictures(document, path.parent, self.devicePixelRatio())
        self._document = document
        self.page.setDocument(document)
        old.deleteLater()

    def _follow(self, link: QUrl) -> None:
        path = (self._path.parent / link.path()).resolve() if link.path() else self._path
        self.search.clear()
        self.pages.setCurrentRow(self._paths.index(path) if path in self._paths else -1)
        self._show(path)
        for block in _blocks(self.page.document()):
            if block.blockFormat().headingLevel() and block.text().lower().replace(" ", "-") == link.fragment():
                self.page.setTextCursor(QTextCursor(block))
                bar = self.page.verticalScrollBar()
                bar.setValue(bar.value() + self.page.cursorRect().top() - 10)

    def _rows_found(self) -> list[int]:
        wanted = self.search.text().casefold()
        return [row for row, text in enumerate(self._texts) if wanted in text.replace("\n", " ").casefold()]

    def _narrow(self) -> None:
        """List only the pages that have the words, and show them."""
        rows, current = self._rows_found(), self.pages.currentRow()
        for row in range(len(PAGES)):
            self.pages.setRowHidden(row, row not in rows)
        if rows and current not in rows:
            self.pages.setCurrentRow(rows[0])
        elif self.search.text():
            self._turn_to(current)

    def _find_next(self) -> None:
        if not self.page.find(self.search.text()) and (rows := self._rows_found()) and self.search.text():
            row = next((row for row in rows if row > self.pages.currentRow()), rows[0])
            self.pages.setCurrentRow(-1)
            self.pages.setCurrentRow(row)


def _blocks(document: QTextDocument) -> Iterator[QTextBlock]:
    return (document.findBlockByNumber(number) for number in range(document.blockCount()))


def _dress(document: QTextDocument, theme: Theme) -> None:
    """Qt sets Markdown tightly, and takes no style sheet for it."""
    document.setDocumentMargin(20)
    for block in _blocks(document):
        cursor, form = QTextCursor(block), block.blockFormat()
        if form.hasProperty(QTextFormat.Property.BlockCodeFence):
            form.setBackground(QColor(theme.window))
            form.setNonBreakableLines(False)
        elif not cursor.currentTable():
            form.setTopMargin(18 if form.headingLevel() > 1 else 3 if block.textList() else 10)
            form.setBottomMargin(3 if block.textList() else 10)
        cursor.setBlockFormat(form)
    for table in document.rootFrame().childFrames():
        if isinstance(table, QTextTable):
            rules = table.format()
            rules.setBorderBrush(QColor(theme.border))
            rules.setBorderStyle(rules.BorderStyle.BorderStyle_Solid)
            rules.setCellPadding(5)
            rules.setTopMargin(10)
            rules.setBottomMargin(4)
            table.setFormat(rules)


def _add_pictures(document: QTextDocument, folder: Path, pixel_ratio: float) -> None:
    """Reduced to the page's width beforehand, which is smoother than Qt's doing so while it draws."""
    for form in document.allFormats():
        if form.isImageFormat():
            name = form.toImageFormat().name()
            image = QImage(folder / name)
            width = round(min(image.width(), _PICTURE_PX) * pixel_ratio)
            image = image.scaledToWidth(width, Qt.TransformationMode.SmoothTransformation)
            image.setDevicePixelRatio(pixel_ratio)
            document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(name), image)
