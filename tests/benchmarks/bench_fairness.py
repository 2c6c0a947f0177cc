"""How fast harmonising and the fairness audit are, and how often the audit raises a false alarm.

Speed: the first 80 mini-MIAS films (1024 x 1024, already in memory) are harmonised at that size
and audited as two arms; the best of three runs counts. No other tool has such an audit, so there
is no ratio.

False alarms: up to 322 evenly spaced images of each public set are harmonised at their own
size, up to 1024 pixels, and two random arms of 40 are judged for each of 1,000 seeds. As in a
build, an image that shows text or a border at 256 pixels is passed over.
"""

import time
from dataclasses import replace

import numpy as np

from mammoreader.cases.audit.examining import examine
from mammoreader.cases.audit.marks import marks_on
from mammoreader.cases.audit.run import judge, run_audit
from tests.conftest import SHARED_DATA
from tests.imaging.planting import harmonised, image_files, read

SETS = (
    "mini-mias",
    "cbis-ddsm-mass-800",
    "cbis-ddsm-mass-256",
    "cdd-cesm-fullres",
    "cdd-cesm-malignant-512",
)
SEEDS = 1000


def best_of_three(work):
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def speed():
    films = [read(path) for path in image_files(SHARED_DATA / "mini-mias")[:80]]
    harmonising, images = best_of_three(
        lambda: [
            harmonised(str(n), film, ("real", "other")[n % 2], size=1024)
            for n, film in enumerate(films)
        ]
    )
    auditing, _ = best_of_three(lambda: run_audit(images))
    print(f"80 images: harmonising {harmonising:.2f} s on one thread, audit {auditing:.2f} s")


def candidates(paths):
    for path in paths:
        display = read(path)
        if not marks_on(harmonised("", display).shown) - {"markers"}:
            yield harmonised(path.stem, display, size=min(1024, max(display.shape)))


def false_alarms(name):
    paths = image_files(SHARED_DATA / name)
    paths = paths[:: max(1, len(paths) // 322)][:322]
    real = list(map(examine, candidates(paths)))
    other = [replace(each, image=replace(each.image, arm="other")) for each in real]
    causes = []
    for seed in range(SEEDS):
        chosen = np.random.default_rng(seed).permutation(len(real))
        result = judge([real[n] for n in chosen[:40]] + [other[n] for n in chosen[40:80]])
        if result.blocking:
            causes.append(result.blocking[0].key)
    flagged = [each.image.name for each in real if each.marks - {"markers"}]
    markers = sum("markers" in each.marks for each in real)
    print(f"{name}: blocked in {len(causes)} of {SEEDS} seeds {sorted(set(causes))}")
    print(f"  of {len(real)} kept of {len(paths)}, a mark on {flagged}, markers on {markers}")


def main():
    speed()
    for name in SETS:
        false_alarms(name)


if __name__ == "__main__":
    main()
