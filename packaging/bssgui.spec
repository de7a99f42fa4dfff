"""What PyInstaller builds, on each system. build_app.py runs it."""

import sys
from pathlib import Path

from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.building.osx import BUNDLE
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

from bssgui import __version__
from bssgui.audio.reading import SUFFIXES
from bssgui.project.storage import SUFFIX

ROOT = Path(CONF["specpath"]).parent

# Optional imports of our dependencies, which would be bundled if they happened to be installed.
UNUSED = """IPython PIL PySide6.QtNetwork PySide6.QtTest cupy h5py hypothesis matplotlib mir_eval
mpl_toolkits mypy numba pandas pytest readline setuptools sklearn tkinter torch yaml""".split()

INFO_PLIST = {
    # Without this sentence macOS does not ask, and ends the app or gives it zeros.
    "NSMicrophoneUsageDescription": "bssgui listens to your microphones while its Record dialog is open.",
    "CFBundleDocumentTypes": [
        {
            "CFBundleTypeName": name,
            "CFBundleTypeRole": role,
            "LSHandlerRank": rank,
            "CFBundleTypeExtensions": [suffix.removeprefix(".") for suffix in suffixes],
        }
        for name, role, rank, suffixes in (
            ("bssgui project", "Editor", "Owner", [SUFFIX]),
            ("Recording", "Viewer", "Alternate", SUFFIXES),
        )
    ]
    + [
        {
            "CFBundleTypeName": "Folder of recordings",
            "CFBundleTypeRole": "Viewer",
            "LSHandlerRank": "None",  # it may be dropped, but the Finder never offers bssgui for it
            "LSItemContentTypes": ["public.folder"],
        }
    ],
}


def icon(suffix: str, n_pixels: int) -> str:
    reader, path = QImageReader(str(ROOT / "resources" / "icons" / "bssgui.svg")), f"{CONF['workpath']}/bssgui{suffix}"
    reader.setScaledSize(QSize(n_pixels, n_pixels))
    if not reader.read().save(path):
        sys.exit(f"Qt cannot write {path}.")
    return path


def program(name: str, **options: object) -> EXE:
    utf8 = [("X utf8=1", None, "OPTION")]  # as in Python itself; a frozen one would follow the system's code page
    return EXE(modules, analysis.scripts, utf8, name=name, exclude_binaries=True, **options)


own_files = sorted((ROOT / "bssgui").rglob("[!_]*.py"))
analysis = Analysis(
    [str(ROOT / "packaging" / "launch.py")],
    pathex=[str(ROOT)],
    datas=[
        *((str(ROOT / name), f"bssgui/_bundled/{name}") for name in ("resources", "docs")),
        (str(ROOT / "LICENSE"), "bssgui/_bundled"),
        *collect_data_files("pyroomacoustics"),
    ],
    # Commands and charts are imported by name.
    hiddenimports=[".".join(file.relative_to(ROOT).with_suffix("").parts) for file in own_files],
    excludes=UNUSED,
)
modules = PYZ(analysis.pure)
if sys.platform == "win32":
    # A Windows program either opens a console or cannot print, so there is one of each.
    picture = icon(".ico", 256)
    programs = [program("bssgui", icon=picture), program("bssgui-window", icon=picture, console=False)]
else:
    programs = [program("bssgui", console=sys.platform != "darwin")]
folder = COLLECT(*programs, analysis.binaries, analysis.datas, name="bssgui")
if sys.platform == "darwin":
    BUNDLE(
        folder,
        name="bssgui.app",
        icon=icon(".icns", 512),
        bundle_identifier="org.bssgui.bssgui",
        version=__version__,
        info_plist=INFO_PLIST,
    )
