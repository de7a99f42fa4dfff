"""Dresses Qt's own widgets in a theme."""

from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from bssgui.gui.look import icons
from bssgui.gui.look.theme import Theme, blend
from bssgui.resources import RESOURCES


def apply_theme(theme: Theme) -> None:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    sheet = _style_sheet(theme)
    if sheet == application.styleSheet():
        return
    if not application.styleSheet():
        application.setStyle("Fusion")
    application.setPalette(_palette(theme))
    application.setFont(theme.font())
    application.setStyleSheet(sheet)
    for window in application.topLevelWidgets():
        icons.retint(window)


def _palette(theme: Theme) -> QPalette:
    palette = QPalette(QColor(theme.control), QColor(theme.window))
    role = QPalette.ColorRole
    for roles, colour in (
        ((role.WindowText, role.Text, role.ButtonText, role.ToolTipText), theme.text),
        ((role.Base, role.ToolTipBase), theme.panel),
        ((role.AlternateBase,), theme.window),
        ((role.PlaceholderText,), theme.muted),
        ((role.Highlight, role.Link, role.Accent), theme.accent),
        ((role.HighlightedText,), theme.on_accent),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.WindowText, role.Text, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, QColor(_faint(theme)))
    return palette


def _faint(theme: Theme) -> str:
    return blend(theme.window, theme.text, 0.38)


def _style_sheet(theme: Theme) -> str:
    """Widgets opt into a look with the property `role`: see `widgets.with_role`."""
    t, px, faint = theme, theme.scaled, _faint(theme)
    hover, chosen = blend(t.window, t.text, 0.09), blend(t.window, t.accent, 0.2)
    up, down, tick = ((RESOURCES / "icons" / f"{name}.svg").as_posix() for name in ("up", "down", "tick"))
    return f"""
    QWidget {{ font-size: {t.font_px}px; }}
    QToolTip {{ background: {t.panel}; color: {t.text}; border: 1px solid {t.border}; padding: 4px; }}
    QLabel[role="muted"] {{ color: {t.muted}; }}
    QLabel[role="warning"] {{ color: {t.warning}; }}
    QLabel[role="error"] {{ color: {t.error}; }}
    QLabel[role="heading"] {{ font-weight: 600; }}
    QLabel[role="title"] {{ font-size: {px(22)}px; font-weight: 600; }}
    QFrame[role="card"] {{ background: {t.panel}; border: 1px solid {t.grid}; border-radius: 8px; }}
    QFrame[role="notice"] {{ background: {blend(t.window, t.accent, 0.13)}; }}
    QFrame[role="warning"] {{ background: {blend(t.window, t.warning, 0.17)}; }}
    QFrame[role="error"] {{ background: {blend(t.window, t.error, 0.17)}; }}
    QLabel[role="warning"], QLabel[role="error"] {{ background: none; }}
    QFrame[role="drop"] {{ background: {t.panel}; border: 2px dashed {t.border}; border-radius: 14px; }}
    QFrame[role="dropping"] {{ background: {chosen}; border: 2px dashed {t.accent}; border-radius: 14px; }}

    QMenuBar {{ background: {t.window}; padding: 2px 4px 0 4px; }}
    QMenuBar::item {{ padding: 3px 8px; border-radius: 4px; }}
    QMenuBar::item:selected, QMenu::item:selected {{ background: {chosen}; color: {t.text}; }}
    QMenu {{ background: {t.control}; border: 1px solid {t.border}; padding: 4px; }}
    QMenu::item {{ padding: 5px 18px 5px 8px; border-radius: 4px; }}
    QMenu::item:disabled {{ color: {faint}; background: none; }}
    QMenu::separator {{ height: 1px; background: {t.border}; margin: 4px 6px; }}

    QPushButton, QComboBox, QAbstractSpinBox, QLineEdit {{
        background: {t.control}; border: 1px solid {t.border}; border-radius: 6px;
        padding: 3px 8px; min-height: {px(20)}px;
    }}
    QAbstractItemView QLineEdit, QAbstractItemView QAbstractSpinBox {{ border-radius: 0; padding: 0; min-height: 0; }}
    QPushButton {{ padding: 3px 14px; }}
    QPushButton::menu-indicator {{
        image: url("{down}"); width: {px(10)}px; height: {px(10)}px; left: -5px;
        subcontrol-origin: padding; subcontrol-position: right center;
    }}
    QComboBox QLineEdit {{ border: none; padding: 0; min-height: 0; }}
    QPushButton:hover, QComboBox:hover {{ border-color: {t.muted}; }}
    QPushButton:pressed, QPushButton:checked {{ background: {chosen}; }}
    QPushButton:focus, QComboBox:focus, QAbstractSpinBox:focus, QLineEdit:focus {{ border-color: {t.accent}; }}
    QPushButton[role="primary"] {{
        background: {t.accent}; color: {t.on_accent}; border-color: {t.accent}; font-weight: 600;
    }}
    QPushButton[role="primary"]:hover {{ background: {blend(t.accent, t.text, 0.15)}; }}
    QPushButton[role="primary"]:focus {{ border-color: {t.text}; }}
    QPushButton:disabled, QPushButton[role="primary"]:disabled, QComboBox:disabled, QAbstractSpinBox:disabled {{
        background: {t.window}; color: {faint}; border-color: {t.grid};
    }}
    QPushButton[role="card"] {{ background: {t.panel}; border-color: {t.grid}; border-radius: 8px; padding: 0; }}
    QPushButton[role="card"]:hover, QPushButton[role="card"]:focus {{ border-color: {t.accent}; }}
    QComboBox::drop-down, QAbstractSpinBox::up-button, QAbstractSpinBox::down-button {{
        border: none; width: {px(18)}px;
    }}
    QComboBox::down-arrow, QAbstractSpinBox::down-arrow {{ image: url("{down}"); width: {px(10)}px; }}
    QAbstractSpinBox::up-arrow {{ image: url("{up}"); width: {px(10)}px; }}
    QComboBox {{ combobox-popup: 0; }}
    QComboBox QAbstractItemView {{ background: {t.control}; border: 1px solid {t.border}; padding: 3px; outline: 0; }}
    QComboBox QAbstractItemView::item {{ padding: 4px 6px; border-radius: 4px; }}
    QComboBox QAbstractItemView::item:selected {{ background: {chosen}; color: {t.text}; }}
    QCheckBox::indicator, QAbstractItemView::indicator {{
        width: {px(14)}px; height: {px(14)}px; background: {t.control}; border: 1px solid {t.muted}; border-radius: 4px;
    }}
    QCheckBox::indicator:checked, QAbstractItemView::indicator:checked {{
        background: {blend(t.accent, "#2F62D9", 0.6)}; border-color: {t.accent}; image: url("{tick}");
    }}
    QCheckBox::indicator:focus {{ border-color: {t.text}; }}
    QCheckBox::indicator:disabled {{ background: {t.grid}; border-color: {t.border}; }}

    QToolButton {{ border: 1px solid transparent; border-radius: 6px; padding: 3px 4px; icon-size: {px(18)}px; }}
    QToolButton:hover {{ background: {hover}; }}
    QToolButton:checked, QToolButton:pressed {{ background: {chosen}; }}
    QToolButton:focus {{ border-color: {t.accent}; }}
    QToolButton::menu-indicator {{ image: none; }}
    QToolButton[role="chip"] {{
        border-color: {t.border}; border-radius: 4px; padding: 0; font-size: {px(11)}px; color: {t.muted};
    }}
    QToolButton[role="chip"]:checked {{ background: {t.accent}; border-color: {t.accent}; color: {t.on_accent}; }}
    QToolButton[role="chip"]:focus {{ border-color: {t.text}; }}
    QToolButton[role="rail"] {{ font-size: {px(10)}px; padding: 4px 0; }}
    QLineEdit[role="name"] {{ background: transparent; border-color: transparent; padding: 0; font-weight: 600; }}
    QLineEdit[role="name"]:focus {{ background: {t.panel}; border-color: {t.accent}; }}

    QSlider {{ min-height: {px(18)}px; }}
    QSlider::groove:horizontal {{ height: 4px; background: {t.border}; border-radius: 2px; }}
    QSlider::sub-page:horizontal {{ background: {t.accent}; border-radius: 2px; }}
    QSlider::sub-page:horizontal:disabled {{ background: {t.border}; }}
    QSlider[role="centred"]::sub-page:horizontal {{ background: {t.border}; }}
    QSlider::handle:horizontal {{
        width: 12px; margin: -5px 0; background: {t.accent}; border: 1px solid {t.accent}; border-radius: 7px;
    }}
    QSlider::handle:horizontal:focus {{ border-color: {t.text}; }}
    QSlider::handle:horizontal:disabled {{ background: {t.border}; border-color: {t.border}; }}
    QProgressBar {{ background: {t.grid}; border: none; border-radius: 3px; text-align: center; }}
    QProgressBar::chunk {{ background: {t.accent}; border-radius: 3px; }}
    QScrollArea {{ border: none; }}
    QScrollBar {{ background: transparent; }}
    QScrollBar:vertical {{ width: 10px; }}
    QScrollBar:horizontal {{ height: 10px; }}
    QScrollBar::handle {{ background: {t.border}; border-radius: 3px; margin: 2px; min-height: 24px; min-width: 24px; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    QSplitter::handle {{ background: {t.window}; }}
    QSplitter::handle:hover {{ background: {chosen}; }}
    QTabWidget::pane {{ border: none; border-top: 1px solid {t.grid}; }}
    QTabBar::tab {{ padding: 5px 10px; color: {t.muted}; border-bottom: 2px solid transparent; }}
    QTabBar::tab:selected {{ color: {t.text}; border-color: {t.accent}; }}
    QTabBar[role="folded"]::tab:selected {{ color: {t.muted}; border-color: transparent; }}
    QTableView, QTreeView, QListView, QPlainTextEdit, QTextBrowser {{
        border: 1px solid {t.grid}; gridline-color: {t.grid};
    }}
    QTreeView::item, QListWidget::item {{ padding: 2px 3px; }}
    QHeaderView::section {{
        background: {t.panel}; color: {t.muted}; border: none; border-bottom: 1px solid {t.grid}; padding: 4px 6px;
    }}
    """
