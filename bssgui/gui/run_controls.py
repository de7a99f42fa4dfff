"""The middle of the toolbar: how many sources, which method, and the one button."""

from dataclasses import replace

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from bssgui.gui.asking import agrees_to_stop_run
from bssgui.gui.commands import Commands
from bssgui.gui.options_form import OptionsForm
from bssgui.gui.widgets import Choice, Line, button, describe, hbox, label, tooltip, vbox, with_role
from bssgui.gui.workspace import Workspace
from bssgui.methods.catalogue import METHODS, method_named

_WORTH_ASKING_S = 15.0


class RunControls(QWidget):
    def __init__(self, workspace: Workspace, commands: Commands) -> None:
        super().__init__()
        self._workspace, self._commands = workspace, commands
        self.form: OptionsForm | None = None
        self._add_commands(commands)
        self.sources = Choice("Sources", "How many talkers there are. Auto counts them.")
        self.sources.chosen.connect(self._choose_count)
        self.method = Choice("Method", "How to separate. Auto suits nearly every recording.")
        self.method.chosen.connect(self._choose_method)
        self.go = button("Separate", "", self._go, "primary")
        self.go.installEventFilter(self)
        self.alone = button("Try selection", "Separate just the selected stretch", commands.actions["alone"].trigger)
        self.captions = label("Sources", "muted"), label("Method", "muted")
        self.status = Line(role="muted")
        self.progress = describe(QProgressBar(maximum=1000, textVisible=False), "Progress", "How far the run has come")
        self.progress.setFixedHeight(5)

        report = vbox(spacing=2)
        for each in (self.status, self.progress):
            each.setMaximumWidth(420)
            report.addWidget(each)
        layout = hbox(self, spacing=6, margins=(4, 0, 4, 0))
        for caption, choice in zip(self.captions, (self.sources, self.method), strict=True):
            layout.addWidget(caption)
            layout.addWidget(choice)
            layout.addSpacing(4)
        for part in (commands.button("options"), self.go, self.alone):
            layout.addWidget(part)
        layout.addSpacing(6)
        layout.addLayout(report, 100)
        layout.addStretch(1)
        for signal in (
            workspace.project_changed,
            workspace.settings_changed,
            workspace.theme_changed,
            workspace.runner.state_changed,
            workspace.selection.span_s_changed,
        ):
            signal.connect(self._refresh)
        workspace.runner.progressed.connect(self._report)
        workspace.loaded_changed.connect(self._report)
        workspace.loading_changed.connect(self._report)
        self._refresh()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The second half of a double click would cancel what the first began."""
        return event.type() == QEvent.Type.MouseButtonDblClick

    def _add_commands(self, commands: Commands) -> None:
        workspace, runner = self._workspace, self._workspace.runner
        commands.add(
            "separate", "run", "Separate", "Separate the talkers", workspace.separate,
            shortcut="Ctrl+Return", needs=lambda: workspace.project and not runner.running,
        )  # fmt: skip
        commands.add(
            "alone", "run", "Separate the selection alone", "Try the selected stretch before the whole recording",
            lambda: workspace.separate(span_s=workspace.selection.span_s),
            shortcut="Ctrl+Shift+Return", needs=lambda: workspace.selection.span_s and not runner.running,
        )  # fmt: skip
        commands.add(
            "cancel", "run", "Cancel", "Stop the run", self._cancel, shortcut="Ctrl+.", needs=lambda: runner.running
        )
        commands.add(
            "options", "run", "Options…", "The method's options", self._show_form,
            shortcut="Ctrl+,", icon="options", needs="recording",
        )  # fmt: skip

    def _show_form(self) -> None:
        self.form = self.form or OptionsForm(self._workspace, self._commands.actions["separate"], self.window())
        self.form.show()

    def _go(self) -> None:
        if self._workspace.runner.running:
            self._cancel()
        else:
            self._workspace.separate()

    def _cancel(self) -> None:
        if self._workspace.runner.spent_s < _WORTH_ASKING_S or agrees_to_stop_run(self.window()):
            self._workspace.runner.cancel()

    def _choose_count(self, count: int | None) -> None:
        self._workspace.settings = replace(self._workspace.settings, n_sources=count)

    def _choose_method(self, name: str) -> None:
        settings = self._workspace.settings
        if name != settings.method:
            self._workspace.settings = replace(settings, method=name, options={})

    def _refresh(self) -> None:
        workspace = self._workspace
        project, settings, running = workspace.project, workspace.settings, workspace.runner.running
        offered = [
            method
            for method in METHODS.values()
            if not method.needs_references
            or method.name == settings.method
            or (project and project.references is not None)
        ]
        self.method.offer([(method.title, method.name) for method in offered])
        for place, method in enumerate(offered):
            self.method.setItemData(place, tooltip(method.summary), Qt.ItemDataRole.ToolTipRole)
        self.method.show_value(settings.method)
        self._offer_counts()
        usable = project is not None and workspace.checkup.refusal is None
        for part in (self.sources, self.method, *self.captions):
            part.setEnabled(usable and not running)
        text = "Cancel" if running else "Separate"
        self.go.setText(text)
        self.go.setEnabled(usable)
        self.go.setMinimumWidth(workspace.theme.scaled(104))
        with_role(self.go, "" if running else "primary")
        describe(self.go, text, "Stop the run" if running else "Separate the talkers in the whole recording")
        if running and self.alone.hasFocus():
            self.go.setFocus()  # or it would wander off when the button is hidden
        self.alone.setVisible(usable and not running and workspace.selection.span_s is not None)
        self._report()

    def _offer_counts(self) -> None:
        workspace = self._workspace
        settings, result = workspace.settings, workspace.latest
        n_mics = len(workspace.checkup.channels) if workspace.project else 2
        # A count that the method cannot do stays on offer, so that the run can say why, and none is changed silently.
        counts = sorted({*method_named(settings.method).source_range(n_mics), *filter(None, [settings.n_sources])})
        auto = f"Auto: {result.n_sources}" if result and result.count_estimated else "Auto"
        self.sources.offer([(auto, None), *((str(count), count) for count in counts)])
        self.sources.show_value(settings.n_sources)

    def _report(self) -> None:
        runner, loading = self._workspace.runner, self._workspace.loading
        self.progress.setVisible(runner.running)
        self.progress.setValue(round(1000 * runner.fraction))
        if loading:
            self.status.setText(f"Opening {loading}… {self._workspace.loaded}")
        elif runner.running:
            note = "Paused" if runner.paused else runner.pace.words(runner.fraction)
            self.status.setText(" · ".join(filter(None, [note, runner.stage])))
            self._offer_counts()
        else:
            self.status.setText("Esc leaves · ? lists the keys" if self._workspace.theme.is_large else "")
