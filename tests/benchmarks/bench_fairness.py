"""How fast harmonising and the fairness audit are, and how often the audit raises a false alarm.

Speed: the first 80 mini-MIAS films (1024 x 1024, already in memory) are harmonised to 256 pixels
and audited as two arms; the best of three runs counts. No other tool has such an audit, so there
is no ratio.

False alarms: up to 322 evenly spaced images of each public set are harmonised to 256 pixels, and
two random arms of 40 are judged for each of 1,000 seeds.

Text over the breast: every image of those sets is cleaned as a diagnostic study's would be, as it
is and then with a line written at a random place on its breast, in a random grey at least 30 of 255
from nine tenths of the tissue beneath, in letters 1% to 3% of the image tall (7 pixels at least).
"""

import time
from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from mammoreader.cases.audit.run import examine, judge, run_audit
from mammoreader.imaging.breast import breast_mask
from mammoreader.imaging.redaction import without_text
from tests.conftest import SHARED_DATA
from tests.imaging.planting import harmonised, image_files, read

SETS = ("mini-mias", "cbis-ddsm-mass-256", "cdd-cesm-fullres", "cdd-cesm-malignant-512")
SEEDS = 1000
WORDS = ("DOE^JANE", "Roe, Mary 1961-03-04", "ID 00482913", "Example Hospital")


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
        lambda: [harmonised(str(n), film, ("real", "other")[n % 2]) for n, film in enumerate(films)]
    )
    auditing, _ = best_of_three(lambda: run_audit(images))
    print(f"80 images: harmonising {harmonising:.2f} s on one thread, audit {auditing:.2f} s")


def false_alarms(name):
    paths = image_files(SHARED_DATA / name)
    paths = paths[:: max(1, len(paths) // 322)][:322]
    real = [examine(harmonised(path.stem, read(path))) for path in paths]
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
    print(f"  of {len(real)} images, text or borders on {flagged}, markers on {markers}")


def written_on(display, rng):
    rows, columns = np.nonzero(breast_mask(display))
    place, tall = rng.integers(len(rows)), max(rng.uniform(0.01, 0.03) * max(display.shape), 7)
    font, words = ImageFont.load_default(tall / 0.7), rng.choice(WORDS)
    left = min(columns[place], display.shape[1] - font.getlength(words))
    canvas = Image.new("L", display.shape[::-1])
    ImageDraw.Draw(canvas).text((left, max(rows[place] - 2 * tall, 0)), words, 255, font)
    cover = np.asarray(canvas) / np.float32(255)
    for ink in rng.random(20, np.float32):
        if np.percentile(np.abs(display[cover > 0.5] - ink), 10) > 30 / 255:
            return display * (1 - cover) + ink * cover, cover > 0.5
    return written_on(display, rng)


def text_over_the_breast(name):
    rng, touched, removed = np.random.default_rng(0), [], []
    for path in image_files(SHARED_DATA / name):
        display = read(path)
        touched += [path.stem] if without_text(display, display)[1] else []
        written, letters = written_on(display, rng)
        cleaned, _ = without_text(written, written)
        removed.append((cleaned[letters] != written[letters]).mean() > 0.98)
    print(f"  {sum(removed)} of {len(removed)} planted lines removed; boxes unplanted: {touched}")


def main():
    speed()
    for name in SETS:
        false_alarms(name)
        text_over_the_breast(name)


if __name__ == "__main__":
    main()
