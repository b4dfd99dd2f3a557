"""The release's number and the folders of its bundled files."""

from pathlib import Path

__version__ = "1.4.0"
_PACKAGE = Path(__file__).parent
# A wheel carries these folders inside the package; a checkout has them beside it.
_HOME = _PACKAGE if (_PACKAGE / "data").is_dir() else _PACKAGE.parent
DATA = _HOME / "data"
ASSETS = _HOME / "assets"
DASHBOARD = _PACKAGE.parent / "dashboard"
