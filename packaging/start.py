"""Set bssgui up in this checkout's .venv, then open it or test it. It needs nothing but Python.

python packaging/start.py [FILE ...]     open the window (or give any bssgui command)
python packaging/start.py test [...]     run the tests; further arguments go to pytest
python packaging/start.py setup          only install, with the tools for tests and linting
"""

import ctypes.util
import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 15)

# What Qt and PortAudio need on Linux: each library's name, and the Debian package that has it.
LIBRARIES = {
    "EGL": "libegl1",
    "GL": "libgl1",
    "glib-2.0": "libglib2.0-0",
    "fontconfig": "libfontconfig1",
    "dbus-1": "libdbus-1-3",
    "xkbcommon": "libxkbcommon0",
    "xkbcommon-x11": "libxkbcommon-x11-0",
    "xcb-cursor": "libxcb-cursor0",
    "xcb-icccm": "libxcb-icccm4",
    "xcb-keysyms": "libxcb-keysyms1",
    "xcb-image": "libxcb-image0",
    "xcb-render-util": "libxcb-render-util0",
    "xcb-shape": "libxcb-shape0",
    "portaudio": "libportaudio2",
}


def runs(python: Path, code: str) -> bool:
    try:
        return subprocess.run([python, "-I", "-c", code], capture_output=True, check=False).returncode == 0
    except OSError:
        return False


def environment_works() -> bool:
    """Its Python may be too old, or gone. It is asked, as pyvenv.cfg can name another than the one that runs."""
    return runs(PYTHON, f"import sys; sys.exit(sys.version_info < {OLDEST_PYTHON})")


def make_environment() -> None:
    if environment_works():
        return
    stale = (ENVIRONMENT / "pyvenv.cfg").exists()
    if stale:
        print(f"The Python of {ENVIRONMENT} is too old or has gone, so it is made afresh.", flush=True)
    venv.create(ENVIRONMENT, clear=stale, symlinks=os.name != "nt")


def install_system_libraries() -> None:
    missing = [package for name, package in LIBRARIES.items() if not ctypes.util.find_library(name)]
    if not shutil.which("apt-get"):
        if missing:
            print(f"Install your system's equivalents of these Debian packages: {' '.join(missing)}", file=sys.stderr)
        return
    if not Path("/usr/share/fonts/truetype/dejavu").is_dir():
        missing.append("fonts-dejavu-core")
    if not environment_works() and not runs(Path(sys.executable), "import ensurepip"):
        missing.append("python3-venv")
    if missing:
        print(f"Installing system packages: {' '.join(missing)}", flush=True)
        apt = ["apt-get"] if os.geteuid() == 0 else ["sudo", "apt-get"]
        subprocess.run([*apt, "update", "-qq"], check=True)
        subprocess.run([*apt, "install", "-y", "-qq", "--no-install-recommends", *missing], check=True)


def install_project(extras: str) -> None:
    """Install into .venv, unless that was done since pyproject.toml last changed."""
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = f"{ROOT}\n".encode() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing bssgui into {ENVIRONMENT}", flush=True)
    if not runs(PYTHON, "import pip"):
        subprocess.run([PYTHON, "-m", "ensurepip", "--default-pip"], stdout=subprocess.DEVNULL, check=True)
    subprocess.run([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"], cwd=ROOT, check=True)
    stamp.write_bytes(wanted)


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"bssgui needs Python {'.'.join(map(str, OLDEST_PYTHON))} or later.")
    verb = arguments[0] if arguments else ""
    try:
        if sys.platform == "linux":
            install_system_libraries()
        make_environment()
        install_project("[test,lint]" if verb in ("test", "setup") else "")
    except (subprocess.CalledProcessError, OSError) as error:
        sys.exit(f"Set-up stopped: {error}")
    if verb == "setup":
        return 0
    # Ctrl-C reaches the child too, which must be left the time to clear its unfinished files away.
    signal.signal(signal.SIGINT, lambda *_: None)
    if verb == "test":
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    return subprocess.call([PYTHON, "-m", "bssgui", *arguments])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
