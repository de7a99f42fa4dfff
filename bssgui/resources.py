"""Where the bundled voices, examples, lessons, icons and manual are."""

from pathlib import Path

_PACKAGE = Path(__file__).parent

# A wheel carries them inside the package, laid out as at the top level of a checkout.
_TOP = _PACKAGE / "_bundled" if (_PACKAGE / "_bundled").is_dir() else _PACKAGE.parent
RESOURCES, MANUAL = _TOP / "resources", _TOP / "docs"
