"""Building studies with the default settings, and the jobs whose time goes with an image's size.

    python -m tests.benchmarks.bench_building [arms] [exams] [stacks] [many]

arms    The 80-image study from mini-MIAS's 322 films of 1024 pixels, as a command and from Python.
        The generator has seen most of them, so all are judged to find 40 that it has not.
        Then a case is withdrawn, after which the audit is made again.
many    As a command: 80 and 800 images, from CBIS-DDSM's films of 256 pixels, with peak memory.
exams   A diagnostic study of four 4096 x 3328 views a case, and its feedback and labels.
stacks  A study of two made stacks of 2457 x 1996 frames, in JPEG Lossless.

Each is timed once, after a first use has converted the networks. The wizard builds by the same
function as Python does.
"""

import resource
import sys

import cv2
import numpy as np

import mammoreader
from tests.benchmarks.finished_study import READERS, protocol_for, read_through
from tests.benchmarks.full_size_images import full_size_pixels
from tests.benchmarks.timing import command_seconds, scratch_folder, seconds_of
from tests.conftest import SHARED_DATA
from tests.imaging.dicom_samples import write_dicom
from tests.imaging.stacks import stack_pixels, write_stack

EXAMS, FRAMES = 4, 8
_VIEWS = ("LMLO", "RMLO", "LCC", "RCC")


def create_seconds(study, real, count):
    arms = ("--real", SHARED_DATA / real, "--count", count, "--readers", "a", "--seed", 1)
    return command_seconds("study", "create", study, *arms)


def arms(scratch):
    mammoreader.sample_images(scratch / "first use", 1)
    command = create_seconds(scratch / "by command", "mini-mias", 40)
    same = {"real": SHARED_DATA / "mini-mias", "readers": "a", "seed": 1}
    python = seconds_of(mammoreader.create_study, scratch / "by Python", **same)
    print(f"the 80-image study at 1024 pixels: command {command:.1f} s, Python {python:.1f} s")
    amending = ("study", "amend", scratch / "by command", "--reason", "blurred")
    command = command_seconds(*amending, "--withdraw-case", 1)
    python = seconds_of(mammoreader.withdraw_case, scratch / "by Python", 1, "blurred")
    print(f"withdrawing a case, with its audit: command {command:.2f} s, Python {python:.2f} s")


def many(scratch):
    command_seconds("synth", "sample", scratch / "one", "--count", 1)
    for count in (40, 400):
        seconds = create_seconds(scratch / str(count), "cbis-ddsm-mass-256", count)
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6
        print(f"{2 * count} images at 256 pixels: command {seconds:.1f} s, at most {peak:.1f} GB")


def exams(scratch):
    rows = ["file,truth,x,y,radius"]
    for number, name in enumerate(_VIEWS):
        pixels = full_size_pixels(number)[:, :: 1 if name[0] == "L" else -1]
        for exam in range(EXAMS):
            header = {"PatientID": f"P{exam}", "StudyInstanceUID": f"1.2.{exam}"}
            header |= {"ImageLaterality": name[0], "ViewPosition": name[1:]}
            write_dicom(scratch / f"{exam}/{name}.dcm", np.roll(pixels, exam, 0), **header)
            lesion = "600,2000,100" if exam and not number else ",,"
            rows.append(f"{exam}/{name}.dcm,{int(exam > 0)},{lesion}")
    (table := scratch / "exams.csv").write_text("\n".join(rows))
    study, protocol = scratch / "exams.mrstudy", protocol_for(table, remove_text=True)
    building = seconds_of(mammoreader.create_study, study, protocol, readers=READERS)
    read_through(study)
    labels = seconds_of(mammoreader.write_labels, study, scratch / "labels")
    mammoreader.write_feedback(study, scratch / "first use.pdf", "ana")
    feedback = seconds_of(mammoreader.write_feedback, study, scratch / "feedback.pdf", "ana")
    for name, seconds in {"building": building, "labels": labels, "feedback": feedback}.items():
        print(f"{name}, from Python: {seconds / EXAMS:.2f} s a case of four full-size views")


def stacks(scratch):
    tissue = cv2.resize(full_size_pixels(), (1996, 2457), interpolation=cv2.INTER_AREA) >> 2
    for truth in range(2):
        frames = stack_pixels(FRAMES, tissue=tissue, seed=truth)
        header = {"PatientID": f"S{truth}", "StudyInstanceUID": f"1.3.{truth}"}
        write_stack(scratch / f"{truth}.dcm", frames, view="MLO", **header)
    (table := scratch / "stacks.csv").write_text("file,truth\n0.dcm,0\n1.dcm,1")
    protocol = protocol_for(table, remove_text=True)
    seconds = seconds_of(mammoreader.create_study, scratch / "stacks", protocol, readers="a")
    print(f"building from stacks, from Python: {seconds / (2 * FRAMES):.2f} s a frame")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (arms, exams, stacks, many)}
    with scratch_folder() as folder:
        for chosen in sys.argv[1:] or parts:
            parts[chosen](folder)
