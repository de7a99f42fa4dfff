"""Build the self-contained app, with its icon, desktop entry and licence notices, as dist/bssgui.

On Windows that folder holds bssgui-window.exe too, and on macOS there is dist/bssgui.app beside it.

pip install -e ".[app]" && python packaging/build_app.py [FOLDER]
"""

import ast
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

import PyInstaller.__main__

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
ICON = ROOT / "resources" / "icons" / "bssgui.svg"


def freeze(folder: Path, work: Path) -> list[tuple[str, str, str]]:
    """Run PyInstaller, and return the name, source and kind of all that it took."""
    flags = ["--noconfirm", "--log-level=WARN", f"--distpath={folder}", f"--workpath={work}"]
    PyInstaller.__main__.run([str(HERE / "bssgui.spec"), *flags])
    tables = [ast.literal_eval((work / "bssgui" / f"{name}-00.toc").read_text("utf-8")) for name in ("PYZ", "COLLECT")]
    return [entry for table in tables for entry in table[-1]]


def gather_python_notices(sources: set[Path], notices: Path) -> None:
    lines = []
    for package in sorted(metadata.distributions(), key=lambda package: package.name.lower()):
        files = {file: Path(str(file.locate())) for file in package.files or ()}
        if sources.isdisjoint(files.values()) or package.name == "bssgui":
            continue
        about = package.metadata
        licence = (about.get("License-Expression") or about.get("License") or "See its folder").splitlines()[0]
        addresses = [about.get("Home-page"), *(entry.split(", ")[-1] for entry in about.get_all("Project-URL", []))]
        lines.append(f"{package.name} {package.version}\n    {licence}\n    {next(filter(None, addresses), '')}\n")
        for file, source in files.items():
            if re.search("licen[cs]e|copying|notice", file.name, re.IGNORECASE) and file.suffix not in (".py", ".pyc"):
                copy(source, notices / package.name / "-".join(file.parts[1:]))
    (notices / "CONTENTS.txt").write_text("".join(lines), "utf-8")
    copy(ROOT / "LICENSE", notices / "bssgui" / "LICENSE")
    python = [Path(sysconfig.get_path("stdlib"), "LICENSE.txt"), Path(sys.base_prefix, "LICENSE.txt")]
    copy(next(filter(Path.exists, python)), notices / "Python" / "LICENSE.txt")


def gather_system_notices(sources: set[Path], notices: Path) -> None:
    libraries = [source for source in sources if source.as_posix().startswith(("/lib", "/usr/lib"))]
    if libraries and not shutil.which("dpkg-query"):
        print(f"Add the notices of the system's libraries to {notices / 'system'} before passing the app on.")
    elif libraries:
        patterns = [f"*/{library.parent.name}/{library.name}" for library in libraries]
        found = subprocess.run(["dpkg-query", "--search", *patterns], capture_output=True, text=True, check=False)
        for name in {line.partition(":")[0] for line in found.stdout.splitlines()}:
            if (notice := Path("/usr/share/doc", name, "copyright")).exists():
                copy(notice, notices / "system" / name)
        shutil.copytree("/usr/share/common-licenses", notices / "system" / "common-licenses")


def copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def main(folder: Path) -> None:
    with tempfile.TemporaryDirectory() as work:
        sources = {Path(source) for _, source, _ in freeze(folder, Path(work)) if source}
    app = folder / "bssgui"
    shutil.copytree(HERE / "app" / "licences", app / "licences", copy_function=shutil.copyfile)
    gather_python_notices(sources, app / "licences")
    if sys.platform == "linux":
        # These load the machine's own plug-ins and drivers, so they have to be the machine's own.
        for name in ("libasound.so.2", "libstdc++.so.6", "libgcc_s.so.1"):
            (app / "_internal" / name).unlink(missing_ok=True)
        for file in (HERE / "app" / "add-to-menu.sh", HERE / "app" / "bssgui.desktop", ICON):
            shutil.copy(file, app)
        gather_system_notices(sources, app / "licences")
    print(f"Built {app}")


if __name__ == "__main__":
    main(Path(sys.argv[1] if sys.argv[1:] else ROOT / "dist").absolute())
