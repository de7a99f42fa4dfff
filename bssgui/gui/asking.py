"""Questions that the user must answer before going on: a choice, or a file."""

import glob
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QStandardPaths, Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from bssgui.engine.exporting.export_options import file_name
from bssgui.gui.widgets import describe, no_mnemonic, with_role
from bssgui.project.fingerprint import Fingerprint
from bssgui.project.project import Project


def ask(parent: QWidget, question: str, detail: str, *answers: str, risky: bool = False) -> str:
    """The answer that the user picks. Escape gives the last, and Enter the first unless that is `risky`."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "bssgui", question, parent=parent, textFormat=Qt.TextFormat.PlainText)
    # Qt guesses whether its own second paragraph is markup, and a file's name could pass for that.
    box.setText(f"{question}\n\n{detail}")
    roles = QMessageBox.ButtonRole
    buttons = [
        describe(box.addButton(no_mnemonic(answer), role), answer, answer)
        for answer, role in zip(
            answers, [roles.AcceptRole, *[roles.DestructiveRole] * (len(answers) - 2), roles.RejectRole], strict=True
        )
    ]
    box.setDefaultButton(with_role(buttons[-1 if risky else 0], "primary"))
    box.setEscapeButton(buttons[-1])
    box.exec()
    box.deleteLater()
    return next(
        (answer for answer, each in zip(answers, buttons, strict=True) if each is box.clickedButton()), answers[-1]
    )


def agrees_to_stop_run(parent: QWidget) -> bool:
    detail = "What it has done so far will be lost."
    return ask(parent, "Stop the separation?", detail, "Stop it", "Let it run", risky=True) == "Stop it"


def ask_where_to_save(parent: QWidget, title: str, offered: Path, kind: str, also: Sequence[str] = ()) -> Path | None:
    """A path that ends as `offered` does, or in one of `also`. If it is taken, the user has agreed to replace it."""
    name, _ = QFileDialog.getSaveFileName(parent, title, str(offered), f"{kind} (*{offered.suffix})")
    if not name:
        return None
    if name.lower().endswith((offered.suffix.lower(), *also)):
        return Path(name)
    path = Path(name + offered.suffix)
    # The dialog has asked only about the name as it was typed.
    question = f"Replace {path.name}?", "A file of that name exists.", "Replace", "Cancel"
    return None if path.exists() and ask(parent, *question, risky=True) == "Cancel" else path


def home_of(project: Project | None) -> Path:
    """The folder in which to look for a project's other files, and to offer to write."""
    for path in (project.path, *project.recording.paths) if project else ():
        if path and path.parent.is_dir():
            return path.parent
    if project and (folder := _renamed_folder(project)):
        return folder
    documents = Path(QStandardPaths.writableLocation(QStandardPaths.StandardLocation.DocumentsLocation))
    return documents if documents.is_dir() else Path.home()


def _renamed_folder(project: Project) -> Path | None:
    """The one beside the recording's old folder that now holds its first file."""
    for path, was in zip(project.recording.paths[:1], project.fingerprints, strict=False):
        for moved in path.parent.parent.glob(f"*/{glob.escape(path.name)}"):
            with suppress(OSError):
                if Fingerprint.of(moved) == replace(was, sha256=""):
                    return moved.parent
    return None


def named_after(project: Project, ending: str) -> Path:
    return home_of(project) / file_name(project.recording.name, ending)
