"""A run as a command, or as Python, that gives the same samples."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import replace
from pathlib import Path

from bssgui.engine.checking.offsets import time_text
from bssgui.engine.regions import Rectangle
from bssgui.engine.result import Result
from bssgui.engine.settings import Settings
from bssgui.engine.touches import Edit, Touches
from bssgui.errors import InputError
from bssgui.methods.catalogue import method_named
from bssgui.methods.options import flag
from bssgui.project.earlier_reading import is_outdated
from bssgui.project.edit_records import edit_from_json, edit_to_json
from bssgui.project.project import Project

_FOLDER = "separated"


def as_command(project: Project, result: Result) -> str:
    settings, touches = _settings(project, result), result.touches
    words = ["bssgui", "separate", *map(str, _inputs(project, result)), "-o", _FOLDER, "-m", settings.method]
    if settings.n_sources is not None:
        words += ["-n", str(settings.n_sources)]
    if settings.channels is not None:
        words += ["--channels", ",".join(str(channel + 1) for channel in settings.channels)]
    if not settings.mend:
        words += ["--no-mend"]
    for number, start_s in project.checkup.typed_s.items():
        words += ["--offset", f"{number + 1}={time_text(start_s)}"]
    if settings.span_s is not None:
        words += ["--from", time_text(settings.span_s[0]), "--to", time_text(result.stop / result.sample_rate)]
    if settings.seed:
        words += ["--seed", str(settings.seed)]
    for mark in settings.marks:
        words += ["--mark", f"{mark.source + 1}={time_text(mark.start_s)}-{time_text(mark.stop_s)}"]
    for name, value in settings.options.items():
        words += [flag(name if value else f"no_{name}")] if isinstance(value, bool) else [f"{flag(name)}={value}"]
    if _is_earlier(result):
        words += ["--iteration", str(result.step + 1)]
    if not result.aligned:
        words += ["--unaligned"]
    # Joined by "=", as a value that begins with a minus sign would be taken for a flag.
    words += [f"--name={name}" for name in touches.names]
    if touches.strength:
        words += [f"--strength={touches.strength}"]
    for edit in touches.edits:
        words += ["--edit", json.dumps(edit_to_json(edit), separators=(",", ":"))]
    return " ".join(map(_quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """Python quotes only for spaces, and cmd would cut a name such as Q&A.wav in two."""
    quoted = subprocess.list2cmdline([word])
    return f'"{quoted}"' if quoted == word and re.search(r"[&|<>^]", word) else quoted


def as_python(project: Project, result: Result) -> str:
    settings, touches = _settings(project, result), result.touches
    paths = [str(path) for path in _inputs(project, result)]
    imports, lines, arguments = ["import bssgui"], [], [repr(paths[0] if len(paths) == 1 else paths)]
    if needs_project_file(project, result):
        lines += [f"project = bssgui.open_project({paths[0]!r})"]
        arguments = ["project.recording"]
    if method_named(settings.method).needs_references:
        arguments += ["references=[image.T for image in project.references]"]
    given = {name: value for name, value in vars(settings).items() if value != getattr(Settings(), name)}
    given = {"method": settings.method} | given | given.get("options", {})
    given.pop("options", None)
    if project.checkup.typed_s:
        given["offsets_s"] = project.checkup.typed_s
    if settings.marks:
        given["marks"] = [(mark.source, mark.start_s, mark.stop_s) for mark in settings.marks]
    arguments += [f"{name}={value!r}" for name, value in given.items()]
    lines += ["result = bssgui.separate(", *(f"    {argument}," for argument in arguments), ")"]
    if _is_earlier(result) or not result.aligned:
        lines += [f"result = result.at({result.step}, aligned={result.aligned})"]
    if touches != Touches():
        regions = sorted({type(edit.region).__name__ for edit in touches.edits})
        kinds = sorted({"Touches", *(type(edit).__name__ for edit in touches.edits)})
        imports += [f"from bssgui.engine.regions import {', '.join(regions)}"] if regions else []
        imports += [f"from bssgui.engine.touches import {', '.join(kinds)}"]
        lines += ["edits = (", *(f"    {_spelled(edit)}," for edit in touches.edits), ")"] if touches.edits else []
        edits = ", edits=edits" if touches.edits else ""
        lines += [f"result = result.touched(Touches(names={touches.names!r}, strength={touches.strength}{edits}))"]
    return "\n".join([*imports, "", *lines, f"bssgui.export(result, {_FOLDER!r})", ""])


def needs_project_file(project: Project, result: Result) -> bool:
    """Whether the run took something, the recording or the references, that only the project file holds."""
    in_files = project.recording.paths and not is_outdated(project.recording)
    return not in_files or method_named(result.settings.method).needs_references


def _settings(project: Project, result: Result) -> Settings:
    """The run's own, with its channels named where the defaults might be others, as once positions are known."""
    settings, geometry = result.settings, project.geometry
    usual = (settings.channels or project.checkup.channels)[: 2 if method_named(settings.method).pair_only else None]
    if result.channels != usual or (geometry and None in geometry.mics_m):
        return replace(settings, channels=result.channels)
    return settings


def _inputs(project: Project, result: Result) -> list[Path]:
    if not needs_project_file(project, result):
        return [path.absolute() for path in project.recording.paths]
    if project.path is None:
        raise InputError("This run's sound has no file of its own; save the project first.")
    return [project.path]


def _is_earlier(result: Result) -> bool:
    return result.step < len(result.steps) - 1


def _spelled(edit: Edit) -> str:
    record = edit_to_json(edit)
    plain = edit_from_json(record)  # with Python's numbers in place of NumPy's
    region = repr(plain.region)
    if isinstance(plain.region, Rectangle):
        region = f"Rectangle({', '.join(f'{side}={at}' for side, at in record['rectangle'].items())})"
    return f"{type(edit).__name__}({region}, {plain.source}, {plain.target})"
