"""Many recordings, each a file or the parts of one, for `bssgui batch` and the window's queue.

A hidden receipt is written with each recording's results. It says which file they came from, and with what settings,
so that a rerun knows what is done and which files are its own to replace.
"""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from itertools import count, pairwise
from pathlib import Path
from typing import Any, Literal

from bssgui.audio.in_place import open_in_place
from bssgui.audio.parts import is_full, series_among, tracks_among
from bssgui.audio.reading import in_natural_order, looks_like_audio, open_files, recording_of
from bssgui.engine.exporting.export import Export, Report
from bssgui.engine.exporting.export_options import ExportOptions, file_stem, folded
from bssgui.engine.exporting.staging import clear_abandoned
from bssgui.errors import BssguiError, InputError, sentence_for
from bssgui.files import check_folder
from bssgui.methods.catalogue import method_named
from bssgui.project.edit_records import touches_to_json
from bssgui.project.exported_sets import exported_among
from bssgui.project.fingerprint import Fingerprint
from bssgui.project.recipe import Recipe
from bssgui.wording import counted

_RECEIPT = ".bssgui-done"


@dataclass(frozen=True)
class Item:
    path: Path
    folder: Path
    """Where its results go: a folder's subfolders are mirrored."""
    stem: str
    later_parts: tuple[Path, ...] = ()
    """The files in which its recorder carried on."""


@dataclass(frozen=True)
class Outcome:
    state: Literal["done", "skipped", "failed"]
    text: str
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Receipt:
    source: Path
    fingerprint: Fingerprint
    settings: Any
    files: dict[Path, Fingerprint]
    later_parts: list[Fingerprint]

    @classmethod
    def read(cls, path: Path) -> _Receipt | None:
        with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            data = json.loads(path.read_bytes())
            files = {path.with_name(name): Fingerprint(*status) for name, status in data["files"].items()}
            parts = [Fingerprint(**each) for each in data.get("later_parts", ())]
            return cls(Path(data["source"]), Fingerprint(**data["fingerprint"]), data["settings"], files, parts)
        return None


def tally_in_words(tally: Counter[str]) -> str:
    """From how many outcomes had each state."""
    return f"{tally['done']} done, {tally['skipped']} skipped, {tally['failed']} failed."


class Batch:
    def __init__(self, inputs: Sequence[Path], folder: Path, recipe: Recipe, options: ExportOptions) -> None:
        method = method_named(recipe.settings.method)
        if method.needs_references:
            raise InputError(f"{method.name} is an oracle, which needs references; separate each file on its own.")
        # With the defaults filled in, as giving a default by hand changes nothing.
        settings = {**recipe.settings.to_json(), "options": asdict(method.options.from_values(recipe.settings.options))}
        chosen = {name: value for name, value in asdict(options).items() if name != "overwrite"}
        self._settings = json.loads(
            json.dumps([settings, touches_to_json(recipe.touches), chosen, *recipe.checking_to_json()])
        )
        self._recipe, self._options = recipe, options
        check_folder(folder)
        self.notes: list[str] = []
        """Sentences on what was passed over."""
        found = {path.resolve(): (path, to) for path, to in _recordings(inputs, folder, self.notes)}.values()
        parts = _later_parts([path for path, _ in found])
        later = {path for paths in parts.values() for path in paths}
        items = _named([(path, to) for path, to in found if path not in later])
        self.items = [replace(item, later_parts=parts.get(item.path, ())) for item in items]
        if not self.items:
            raise InputError(" ".join([f"There are no recordings in {', '.join(map(str, inputs))}.", *self.notes]))

    def process(self, item: Item, report: Report) -> Outcome:
        """Whatever goes wrong is the item's outcome, so to cancel, `report` must raise what is no `Exception`."""
        try:
            return self._process(item, report)
        except (BssguiError, OSError, MemoryError) as error:
            return Outcome("failed", sentence_for(error))
        except Exception as error:
            return Outcome("failed", f"An unexpected error stopped it: {error!r}.")

    def _process(self, item: Item, report: Report) -> Outcome:
        report("Reading", 0.0)
        if item.path.is_dir():
            raise InputError("This folder cannot be read.")
        receipt_path = _receipt_path(item.folder, item.stem)
        earlier = _Receipt.read(receipt_path)
        reason = self._reason_to_redo(earlier, item) if earlier else ""
        if reason is None:
            return Outcome("skipped", "Already done.")
        recording = recording_of([open_files([item.path, *item.later_parts], lambda done: report("Reading", done))])
        fingerprint, *later_parts = (Fingerprint.of(path).completed(path) for path in recording.paths)
        checkup = self._recipe.checked(recording, lambda done: report("Checking", done))
        untouched = [path for path, was in (earlier.files if earlier else {}).items() if _is_as(path, was)]
        others = [path for other in self.items for path in (other.path, *other.later_parts)]
        export = Export(checkup.recording, item.folder, self._options, item.stem, others, [*untouched, receipt_path])

        def receipt(drafts: Sequence[Path]) -> dict[str, str]:
            data = {
                "source": str(item.path.resolve()),
                "fingerprint": asdict(fingerprint),
                "later_parts": [asdict(each) for each in later_parts],
                "settings": self._settings,
                "files": {draft.name: list(asdict(Fingerprint.of(draft)).values()) for draft in drafts},
            }
            return {receipt_path.name: json.dumps(data)}

        result, report = self._recipe.separate(checkup, export, report)
        exported = export.write(result, report, receipt)
        text = f"{counted(result.n_sources, 'source')}{reason and f'; done again, as {reason}'}."
        return Outcome("done", text, (*recording.notes, *checkup.warnings, *exported.notes))

    def _reason_to_redo(self, receipt: _Receipt, item: Item) -> str | None:
        paths, fingerprints = (item.path, *item.later_parts), (receipt.fingerprint, *receipt.later_parts)
        if len(paths) != len(fingerprints) or not all(map(Fingerprint.matches, fingerprints, paths, strict=True)):
            return "the recording has changed"
        if receipt.settings != self._settings:
            return "the settings have changed"
        return None if all(file.is_file() for file in receipt.files) else "some of its files were missing"


def _is_as(path: Path, was: Fingerprint) -> bool:
    with suppress(OSError):
        return was.matches(path)
    return False


def _receipt_path(folder: Path, stem: str) -> Path:
    return folder / f".{stem}{_RECEIPT}"


def _receipts(folder: Path) -> dict[str, _Receipt]:
    """By stem."""
    clear_abandoned(folder)
    found = {path.name[1:].removesuffix(_RECEIPT): _Receipt.read(path) for path in folder.glob(f".*{_RECEIPT}")}
    return {stem: receipt for stem, receipt in found.items() if receipt}


def _recordings(inputs: Sequence[Path], out: Path, notes: list[str]) -> Iterator[tuple[Path, Path]]:
    """Each recording with the folder for its results. Hidden files and earlier results are passed over.

    It adds to `notes` for results that are known only by their look, as they have no receipt.
    """
    for given in inputs:
        if not given.is_dir():
            yield given, out
            continue
        errors: list[OSError] = []
        for place, folders, names in os.walk(given, onerror=errors.append):
            folder = Path(place)
            below = in_natural_order(folder / name for name in folders if name[0] != ".")
            folders[:] = [path.name for path in below if path.resolve() != out.resolve()]
            results = {file.name for receipt in _receipts(folder).values() for file in receipt.files}
            sounds = in_natural_order(filter(looks_like_audio, (folder / name for name in set(names) - results)))
            if exported := exported_among(sounds):
                notes.append(f"Passed over {len(exported)} files in {folder}, as they are tracks that bssgui exported.")
            yield from ((path, out / folder.relative_to(given)) for path in sounds if path not in exported)
        # A folder that cannot be listed becomes an item that fails, so that it is not passed over in silence.
        yield from ((Path(error.filename), out) for error in errors)


def _later_parts(paths: Sequence[Path]) -> dict[Path, tuple[Path, ...]]:
    """By first part. Takes are numbered too, and may have time stamps that follow on, so a number is not enough."""
    found: dict[Path, tuple[Path, ...]] = {}
    for series in series_among(paths):
        runs = [series.paths[:1]]
        for before, path in pairwise(series.paths):
            runs += [] if series.unnumbered_first or is_full(before) else [[]]
            runs[-1].append(path)
        for run in runs:
            with suppress(BssguiError, OSError):  # each file then fails on its own, with the reason
                if len(run) > 1 and all(map(open_in_place, run)):
                    given = {path.absolute(): path for path in run}
                    for parts in tracks_among(open_files(run), one_event=False):
                        first, *later = (given[part.paths[0]] for part in parts)
                        found |= {first: tuple(later)} if later else {}
    return found


def _named(recordings: Collection[tuple[Path, Path]]) -> list[Item]:
    """Give each (path, folder) the stem that it had before, or else the plainest that is no other recording's."""
    namesakes = Counter((folder, folded(file_stem(path.stem))) for path, folder in recordings)
    taken, earlier, moved = set(), {}, defaultdict(list)
    for folder in {folder for _, folder in recordings}:
        for stem, receipt in _receipts(folder).items():
            taken.add((folder, folded(stem)))
            earlier[folder, receipt.source] = stem
            if not receipt.source.exists():
                moved[folder, receipt.source.name].append((stem, receipt.fingerprint))
    items = []
    for path, folder in recordings:
        stem = earlier.get((folder, path.resolve()), "")
        for entry in () if stem else moved[folder, path.name]:
            if _is_as(path, entry[1]):
                stem = entry[0]
                moved[folder, path.name].remove(entry)
                break
        if not stem:
            choices = _stems(path, namesakes[folder, folded(file_stem(path.stem))] > 1)
            stem = next(stem for stem in choices if (folder, folded(stem)) not in taken)
        taken.add((folder, folded(stem)))
        items.append(Item(path, folder, stem))
    return items


def _stems(path: Path, has_namesake: bool) -> Iterator[str]:
    if not has_namesake:
        yield file_stem(path.stem)
    placed = f"{path.resolve().parent.name}_{path.stem}"
    yield file_stem(placed)
    yield file_stem(f"{placed}_{path.suffix[1:]}")
    yield from (file_stem(f"{number}_{placed}") for number in count(2))
