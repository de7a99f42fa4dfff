"""The word under the toolbar on what the check-up found, kept true as the user overrules it."""

from functools import partial

from PySide6.QtCore import QObject

from bssgui.gui.window import MainWindow
from bssgui.project.project import Project

_MOST_TOLD = 2


class Announcer(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._workspace, self._notices = window.workspace, window.notices
        self._text, self._found = "", list[str]()
        self._workspace.project_replaced.connect(self._opened)
        self._workspace.project_changed.connect(self._follow)
        self._workspace.settings_changed.connect(self._follow)

    def _opened(self) -> None:
        if project := self._workspace.project:
            self._found = self._worth_telling(project)
            if not project.runs:  # whoever separated it has been told
                self._announce()

    def _follow(self) -> None:
        """A notice that is still there is reworded. One that has gone comes back only for news, as positions bring."""
        if project := self._workspace.project:
            found = self._worth_telling(project)
            news, self._found = set(found) - set(self._found), found
            if news or (self._text in self._notices.texts and self._text != self._summary()):
                self._announce()

    def _worth_telling(self, project: Project) -> list[str]:
        """The check-up's warnings, and its refusal once that is overruled and so has become one."""
        refusal = project.checkup.refusal
        return [*project.checkup.warnings, *([refusal] if refusal and not self._workspace.checkup.refusal else [])]

    def _announce(self) -> None:
        workspace, checkup = self._workspace, self._workspace.checkup
        self._notices.withdraw(self._text)
        self._text = self._summary()
        if self._text:
            text, command = ("Add files…", "open") if checkup.recording.n_channels == 1 else ("Check-up…", "checkup")
            level = "error" if checkup.refusal else "warning"
            workspace.notify(self._text, level, text, partial(workspace.requested.emit, command))

    def _summary(self) -> str:
        checkup = self._workspace.checkup
        if checkup.recording.n_channels == 1:
            advice = "If each microphone has a file of its own, drop the others here, and they join this one."
            return f"{checkup.refusal} {advice}"
        warnings = checkup.warnings
        if len(warnings) > _MOST_TOLD:
            warnings[_MOST_TOLD:] = [f"The check-up found {len(warnings) - _MOST_TOLD} more."]
        return checkup.refusal_with("tick the channels in the check-up") or "\n".join(warnings)
