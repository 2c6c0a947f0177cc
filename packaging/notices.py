"""Gathers the licence texts of what we ship, and refuses anything that is only under the GPL.

The bundles' recipe calls `of_bundle`. After a change of dependencies, renew the wheel's copy with:

    python packaging/notices.py
"""

import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib.metadata import distribution, distributions
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
WRITTEN = ROOT / "resources" / "third-party"
# Optional parts of otherwise permissive libraries. Their own metadata does not give them away.
GPL_PARTS = re.compile(r"libreadline|gdbm|darkgarden|virtualkeyboard|x26[45]|libpostproc", re.I)
LICENCE_FILE = re.compile(r"licen[cs]e|copying|notice|third.party", re.I)
# Only its loader and start-up hooks are shipped. NOTICES.md gives the terms of those.
BUILD_TOOLS = ("pyinstaller", "pyinstaller-hooks-contrib")


def declared_licence(library):
    facts = library.metadata
    kinds = [line for line in facts.get_all("Classifier", []) if line.startswith("License")]
    stated = facts.get("License-Expression") or facts.get("License") or ""
    is_a_name = 0 < len(stated) < 200  # Some put the whole text there.
    return stated if is_a_name else " OR ".join(kind.split(" :: ")[-1] for kind in kinds)


def is_only_gpl(licence):
    return all(re.search(r"\bA?GPL", choice) for choice in licence.split(" OR "))


def licence_files(library):
    return [
        file
        for file in library.files
        if LICENCE_FILE.search(str(file))
        and file.suffix not in (".py", ".pyc", ".pyi", ".h", ".hpp")
        and not GPL_PARTS.search(str(file))
        and "Qt-Commercial" not in file.name  # We take Qt under the LGPL.
    ]


def section(title, files):
    texts = dict.fromkeys(Path(file).read_text("utf-8", errors="replace") for file in files)
    return "\n\n".join([f"{'=' * 100}\n{title}\n{'=' * 100}", *map(str.strip, texts)]) + "\n"


def library_section(library, files):
    if is_only_gpl(licence := declared_licence(library)):
        raise SystemExit(f"{library.name} is under {licence}, and must not be shipped.")
    return section(f"{library.name}: {licence}", map(library.locate_file, files))


def libraries_of(sources):
    sources = set(sources)
    found = [
        library
        for library in distributions()
        if library.name.lower() not in ("mammoreader", *BUILD_TOOLS)
        and not sources.isdisjoint(map(library.locate_file, library.files or ()))
    ]
    return sorted(found, key=lambda library: library.name.lower())


def python_sections():
    """A Python from conda has the texts of its own libraries beside it: see `windows/check`."""
    home = Path(sys.base_prefix)
    own = [*home.glob("LICENSE*.txt"), *Path(sysconfig.get_path("stdlib")).glob("LICENSE*")]
    yield section(f"Python {sys.version.split()[0]}", own)
    for folder in sorted(home.glob("licenses/*")):
        texts = [file for file in folder.iterdir() if file.suffix not in (".DOCX", ".RTF")]
        yield section(folder.name, sorted(texts))


def debian_sections(sources):
    """The system's libraries that a Linux bundle takes along."""
    names = [f"*/{file.name}" for file in sources if file.match("/*/*/lib*.so*")]
    names += [f"*/{file.name}" for file in sources if file.match("/usr/lib/*/lib*.so*")]
    if not (names and shutil.which("dpkg-query")):
        return
    owners = subprocess.run(["dpkg-query", "-S", *names], capture_output=True, text=True).stdout
    for package in sorted({line.partition(":")[0] for line in owners.splitlines()}):
        yield section(package, Path("/usr/share/doc", package).glob("copyright"))


def of_bundle(sources):
    """The notices for a bundle that was made of these files."""
    sections = [(WRITTEN / "NOTICES.md").read_text("utf-8")]
    sections += [section(file.stem, [file]) for file in sorted(WRITTEN.glob("LICENSE-*.txt"))]
    sections += [library_section(each, licence_files(each)) for each in libraries_of(sources)]
    return "\n".join([*sections, *python_sections(), *debian_sections(sources)])


def dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    return list(dict.fromkeys(re.match(r"[\w.-]+", line)[0] for line in project["dependencies"]))


def of_wheel():
    """Each dependency's own licence. What it has built in is listed in its own package."""
    sections = []
    for library in map(distribution, dependencies()):
        by_depth = sorted(
            licence_files(library),
            key=lambda file: (".dist-info" not in str(file), len(file.parts), len(file.name)),
        )
        sections.append(library_section(library, by_depth[:1]))
    return "\n".join(sections)


if __name__ == "__main__":
    (WRITTEN / "LIBRARY-LICENSES.txt").write_text(of_wheel(), encoding="utf-8")
