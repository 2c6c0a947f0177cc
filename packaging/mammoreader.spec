# One recipe for both bundles:  pyinstaller packaging/mammoreader.spec -- [--reader]
import shutil
import sys
from fnmatch import fnmatch
from pathlib import Path

from PIL import Image
from PyInstaller.utils.hooks import collect_data_files, collect_dynamic_libs, copy_metadata
from PySide6.QtCore import QSize
from PySide6.QtGui import QImageReader

HERE = Path(SPECPATH)
ROOT = HERE.parent
READER = "--reader" in sys.argv
NAME = "mammoreader-reader" if READER else "mammoreader"
sys.path[:0] = [str(HERE), str(ROOT)]
import notices
from mammoreader.manual import READER_PAGES

# Never used, though some library can import each of them.
excluded = """
    readline dbm.gnu _gdbm tkinter openvino_telemetry distributed dask idc_index pandas pyarrow
    duckdb _duckdb yaml pytest _pytest hypothesis mypy IPython onnx onnxruntime skimage imageio
    openpyxl pypdf pip PyInstaller requests tornado psutil rich pygments tzdata PIL._avif
    PySide6.QtNetwork PySide6.QtTest PySide6.QtUiTools PySide6.QtOpenGL PySide6.QtOpenGLWidgets
""".split()
unused_files = """
    PySide6/*translations/* */plugins/generic/* */plugins/egldeviceintegrations/* */plugins/styles/*
    *qgtk3* *libgtk-3* *qeglfs* *qdirect2d* *qvnc* *qlinuxfb* *qminimal* *opengl32sw* *Qt6Network*
    *qpdf* *Qt6Pdf* *Qt6Qml* *Qt6Quick* *Qt6EglFS* *qtiff* *qwebp* *qtga* *qwbmp* *qicns*
    cv2/data/*.xml cv2/*ffmpeg*.dll pydicom/data/*_files/*
    matplotlib/mpl-data/sample_data/* reportlab/fonts/* *.dist-info/licenses/* *.lib *.pyi
    openvino/*_gpu_* openvino/*_npu_* openvino/*_onnx_* openvino/*_paddle_* openvino/*tensorflow_*
    openvino/*_gguf_* openvino/*_jax_* torch/bin/protoc* torch/include/* torch/share/*
    ucrtbase.dll api-ms-win-*.dll
""".split()

data = [(ROOT / "resources", "mammoreader/resources")]
binaries = []
hidden = [
    ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for file in sorted((ROOT / "mammoreader").rglob("*.py"))
]
codecs = "shared shared_cython imcd zstd png jpeg8 ljpeg jpegsof3 jpegls jpeg2k htj2k"
codecs += " deflate zlib lzma ccitt webp"  # These are met only inside a TIFF.
hidden += [f"imagecodecs._{codec}" for codec in codecs.split()]

if READER:
    excluded += """
        torch openvino sklearn scipy matplotlib reportlab docx lxml highdicom safetensors jinja2
        xlsxwriter python_calamine setuptools
    """.split()
    # The other pages say how cases are chosen and told apart.
    data += [(ROOT / "docs" / f"{page}.md", "mammoreader/docs") for page in READER_PAGES]
    data += [(file, "mammoreader/docs/images") for file in ROOT.glob("docs/images/reader-*")]
else:
    data += [(ROOT / folder, f"mammoreader/{folder}") for folder in ("models", "docs")]
    for library in ("numpy", "scipy", "matplotlib"):  # The report gives their versions.
        data += copy_metadata(library)
    data += collect_data_files("highdicom")
    data += collect_data_files("docx", include_py_files=True)  # It finds templates by parts/..
    binaries += collect_dynamic_libs("openvino", search_patterns=["*.so*", "*.dll", "*.dylib"])
    hidden += [f"openvino.frontend.pytorch.{part}" for part in ("ts_decoder", "fx_decoder")]
    hidden += [f"matplotlib.backends.backend_{name}" for name in ("agg", "svg", "pdf")]

analysis = Analysis(
    [HERE / "launch.py"],
    pathex=[ROOT],
    datas=data,
    binaries=binaries,
    hiddenimports=hidden,
    excludes=excluded,
    hooksconfig={"matplotlib": {"backends": "Agg"}},
)


def is_wanted(name):
    unused = any(fnmatch(Path(name).as_posix(), pattern) for pattern in unused_files)
    return not (unused or notices.GPL_PARTS.search(name))


def write_icon(path):
    drawing = QImageReader(str(ROOT / "resources" / "icon.svg"))
    drawing.setScaledSize(QSize(256, 256))
    drawing.read().save(str(path.with_suffix(".png")))
    Image.open(path.with_suffix(".png")).save(path)


def program(name, console):
    return EXE(
        modules,
        analysis.scripts,
        exclude_binaries=True,
        name=name,
        icon=None if sys.platform == "linux" else str(icon),
        console=console,
    )


files = [entry for entry in (*analysis.binaries, *analysis.datas) if is_wanted(entry[0])]
sources = [Path(source) for _, source, kind in (*analysis.pure, *files) if kind != "SYMLINK"]
notice = Path(workpath, "THIRD-PARTY-NOTICES.txt")
notice.write_text(notices.of_bundle(sources), encoding="utf-8")
files.append((notice.name, str(notice), "DATA"))
icon = Path(workpath, "mammoreader.icns" if sys.platform == "darwin" else "mammoreader.ico")
write_icon(icon)
modules = PYZ(analysis.pure)
programs = [program(NAME, console=not READER and sys.platform != "darwin")]
if not READER and sys.platform == "win32":  # There, a program has a console or it has none.
    programs.append(program("mammoreader-desktop", console=False))
# A folder, as a single file would unpack itself at each start.
folder = COLLECT(*programs, files, name=NAME)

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
    target = Path(DISTPATH, NAME)
    (target / "_internal" / notice.name).rename(target / notice.name)
    if sys.platform == "linux":
        shutil.copytree(HERE / "linux", target, dirs_exist_ok=True)
        shutil.copy(ROOT / "resources" / "icon.svg", target / "mammoreader.svg")
    else:
        shutil.copy(HERE / "windows" / "add-to-desktop.cmd", target)
        shutil.copy(icon, target / "_internal")
