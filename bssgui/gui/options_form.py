"""The form for a method's options, made from their declarations."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QCheckBox,
    QDialog,
    QDoubleSpinBox,
    QFormLayout,
    QHBoxLayout,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from bssgui.gui.widgets import Choice, button, describe, label, vbox
from bssgui.gui.workspace import Workspace
from bssgui.methods.catalogue import method_named
from bssgui.methods.options import Option, Value

_SEED = Option(0, "Seed", "Starts the random numbers. The same seed gives the same result.", 0, 2**31 - 1)


class OptionsForm(QDialog):
    """Changes take effect on the next run, with nothing to confirm."""

    def __init__(self, workspace: Workspace, separate: QAction, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Options")
        self.fields: dict[str, QWidget] = {}
        self._workspace = workspace
        self._written = workspace.settings
        self._page = QWidget()
        buttons = QHBoxLayout()
        buttons.addWidget(button("Defaults", "Put every option back to its default", self._reset))
        buttons.addStretch()
        buttons.addWidget(button("Close", "Keep these options for the next run", self.accept))
        self.go = button("Separate", "Separate now with these options", self._run, "primary")
        self.go.setDefault(True)
        buttons.addWidget(self.go)
        self._layout = vbox(self, spacing=14, margins=(18, 16, 18, 16))
        self._layout.addWidget(self._page)
        self._layout.addLayout(buttons)
        self._layout.setSizeConstraint(QVBoxLayout.SizeConstraint.SetFixedSize)
        workspace.settings_changed.connect(self._follow)
        separate.enabledChanged.connect(self.go.setEnabled)
        self.go.setEnabled(separate.isEnabled())
        self._build()

    def _follow(self) -> None:
        if self._workspace.settings != self._written:
            self._build()

    def _build(self) -> None:
        settings = self._written = self._workspace.settings
        method = method_named(settings.method)
        page = QWidget()
        page.setFixedWidth(self._workspace.theme.scaled(420))
        form = QFormLayout(page, horizontalSpacing=16, verticalSpacing=8)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow(label(method.title, "heading"))
        form.addRow(label(method.summary, "muted", wrap=True))
        self.fields = {}
        for name, option in {**method.options.declared(), "seed": _SEED}.items():
            value = settings.seed if option is _SEED else settings.options.get(name, option.default)
            self.fields[name] = describe(
                _field(option, value, partial(self._set, name, option)), option.label, option.help
            )
            form.addRow(describe(label(option.label), option.label, option.help), self.fields[name])
        self._layout.replaceWidget(self._page, page)
        self._page.hide()
        self._page.deleteLater()
        self._page = page

    def _set(self, name: str, option: Option, value: Value) -> None:
        settings = self._workspace.settings
        if option is _SEED:
            self._written = replace(settings, seed=int(value))
        else:
            others = {other: kept for other, kept in settings.options.items() if other != name}
            self._written = replace(settings, options=others if value == option.default else others | {name: value})
        self._workspace.settings = self._written

    def _reset(self) -> None:
        self._workspace.settings = replace(self._workspace.settings, options={}, seed=0)

    def _run(self) -> None:
        if self._workspace.separate():
            self.accept()


def _field(option: Option, value: Value, changed: Callable[[Value], None]) -> QWidget:
    if isinstance(option.default, bool):
        box = QCheckBox()
        box.setChecked(bool(value))
        box.toggled.connect(changed)
        return box
    if isinstance(option.default, str):
        choice = Choice(option.label, option.help, [(each, each) for each in option.choices])
        choice.show_value(value)
        choice.chosen.connect(changed)
        return choice
    if isinstance(option.default, int):
        whole = QSpinBox(minimum=int(option.low), maximum=int(option.high))
        whole.setValue(int(value))
        whole.valueChanged.connect(changed)
        return whole
    finest = min((abs(each) for each in (option.default, option.low, option.high, float(value)) if each), default=1)
    number = QDoubleSpinBox(decimals=max(1, 2 - math.floor(math.log10(finest))))
    number.setRange(option.low, option.high)
    number.setStepType(QDoubleSpinBox.StepType.AdaptiveDecimalStepType)
    number.setValue(float(value))
    number.valueChanged.connect(changed)
    return number
