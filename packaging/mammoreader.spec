# One recipe for both bundles:  pyinstaller packaging/mammoreader.spec -- [--reader]
import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path

from PyInstaller.utils.hooks import (
    collect_data_files,
    collect_dynamic_libs,
    collect_submodules,
    copy_metadata,
)
from PySide6.QtGui import QImage

HERE = Path(SPECPATH)
ROOT = HERE.parent
READER = "--reader" in sys.argv
NAME = "mammoreader-reader" if READER else "mammoreader"

# Readline is GPL, and the rest is never used.
excluded = ["readline", "tkinter", "openvino_telemetry", "distributed", "dask", "idc_index", "pandas"]
excluded += ["pytest", "hypothesis", "mypy", "IPython", "onnx", "onnxruntime", "pyarrow", "yaml", "duckdb", "_duckdb"]
unused_files = ["*/Qt/translations/*", "*libqgtk3*", "*libgtk-3*", "*libreadline*", "cv2/data/*.xml"]
unused_files += ["*/plugins/egldeviceintegrations/*", "*libqeglfs*", "*pydicom/data/test_files/*"]
data = [(ROOT / "resources", "mammoreader/resources")]
binaries = []
hidden = collect_submodules("mammoreader")
codecs = ["shared", "shared_cython", "zstd", "png", "jpeg8", "ljpeg", "jpegls", "jpeg2k", "htj2k"]
codecs += ["jpegsof3", "imcd", "deflate", "zlib"]
hidden += [f"imagecodecs._{codec}" for codec in codecs]

if READER:
    excluded += ["torch", "openvino", "sklearn", "skimage", "scipy", "matplotlib", "reportlab", "docx"]
    excluded += ["highdicom", "safetensors", "jinja2", "xlsxwriter", "python_calamine", "setuptools"]
    excluded += [f"mammoreader.{part}" for part in ("engines", "report", "stats", "gui.coordinator")]
    hidden = [name for name in hidden if not name.startswith(tuple(excluded))]
else:
    data.append((ROOT / "models", "mammoreader/models"))
    data += copy_metadata("mammoreader", recursive=True)  # the report lists library versions
    data += collect_data_files("highdicom")
    data += collect_data_files("docx", include_py_files=True)  # it finds templates by parts/..
    binaries += collect_dynamic_libs("openvino", search_patterns=["*.so*", "*.dll", "*.dylib"])
    hidden += collect_submodules("openvino.frontend.pytorch")
    hidden += [f"matplotlib.backends.backend_{name}" for name in ("agg", "svg")]

analysis = Analysis(
    [HERE / "launch.py"],
    pathex=[ROOT],
    datas=data,
    binaries=binaries,
    hiddenimports=hidden,
    excludes=excluded,
)


def wanted(entries):
    return [
        entry
        for entry in entries
        if not any(fnmatch(Path(entry[0]).as_posix(), pattern) for pattern in unused_files)
    ]


icon = Path(workpath) / "icon.png"
QImage(str(ROOT / "resources" / "icon.svg")).save(str(icon))
files = [wanted(analysis.binaries), wanted(analysis.datas)]
# A reader gets one compressed file. On macOS an application already looks like one.
one_file = READER and sys.platform != "darwin"
program = EXE(
    PYZ(analysis.pure),
    analysis.scripts,
    *(files if one_file else []),
    exclude_binaries=not one_file,
    name="reader" if one_file else NAME,
    icon=None if sys.platform == "linux" else str(icon),
    console=not READER and sys.platform != "darwin",
    hide_console="hide-early" if sys.platform == "win32" else None,
    argv_emulation=sys.platform == "darwin",
)
target = Path(DISTPATH) / NAME
if one_file:
    target.mkdir(exist_ok=True)
    Path(program.name).replace(target / f"{NAME}{Path(program.name).suffix}")
else:
    folder = COLLECT(program, *files, name=NAME)

if sys.platform == "darwin":
    documents = {
        "CFBundleTypeName": "mammoreader study or packet",
        "CFBundleTypeExtensions": ["mrpacket", "mrstudy"],
        "CFBundleTypeRole": "Editor",
    }
    BUNDLE(
        folder,
        name=f"{NAME}.app",
        icon=str(icon),
        info_plist={"CFBundleDocumentTypes": [documents], "NSHighResolutionCapable": True},
    )
else:
    for file in (HERE / ("linux" if sys.platform == "linux" else "windows")).iterdir():
        shutil.copy(file, target)
    shutil.copy(ROOT / "resources" / "icon.svg", target / "mammoreader.svg")
