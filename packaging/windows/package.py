"""Makes the installer and the portable zip of a bundle, beside its folder. It needs NSIS.

python packaging/windows/package.py dist/mammoreader-reader
"""

import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path, PureWindowsPath

HERE = Path(__file__).resolve().parent
# What people call each bundle, and its program that has no console.
BUNDLES = {
    "mammoreader": {"TITLE": "mammoreader", "PROGRAM": "mammoreader-desktop.exe"},
    "mammoreader-reader": {"TITLE": "mammoreader for readers", "PROGRAM": "mammoreader-reader.exe"},
}


def removal(folder):
    """The uninstaller's commands, with each folder after what it holds."""
    for path in sorted(folder.rglob("*"), reverse=True):
        place = str(PureWindowsPath(path.relative_to(folder))).replace("$", "$$")
        yield f'{"RMDir" if path.is_dir() else "Delete"} "$INSTDIR\\{place}"'


def main(folder):
    project = tomllib.loads((HERE.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    with tempfile.TemporaryDirectory() as scratch:
        commands = Path(scratch, "removal.nsh")
        commands.write_text("\n".join(removal(folder)), encoding="utf-8")
        settings = {
            "NAME": folder.name,
            **BUNDLES[folder.name],
            "VERSION": project["version"],
            "FOLDER": folder,
            "REMOVAL": commands,
            "OUT": f"{folder}-setup.exe",
        }
        defines = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.run(["makensis", "-V2", *defines, HERE / "installer.nsi"], check=True)
    shutil.make_archive(f"{folder}-portable", "zip", folder.parent, folder.name)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
