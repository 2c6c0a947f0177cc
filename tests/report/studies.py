"""Simulated results of every template, without building a study file."""

from dataclasses import replace

import numpy as np
from PIL import Image

from mammoreader.study.build_record import Build
from mammoreader.study.notes import Experience
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.responses import Response
from mammoreader.study.results import CaseFacts, Read, ReaderStatus, Round, ScoredMark, StudyResults
from mammoreader.study.sitting import Sitting
from mammoreader.study.study_file import open_study_file
from mammoreader.workflows.study.audit import accept_audit
from mammoreader.workflows.study.creation import create_study

READERS = ("Anna Müller", "Boris", "Chen")
SOURCES = {"real-or-synthetic": "real", "forced-choice": "real", "panel-review": "real"}


def simulated_study(template, readers=READERS, cases=80, skill=0.8, seed=1, **settings):
    rng = np.random.default_rng(seed)
    source = {SOURCES.get(template, "source"): "images"}
    protocol = make_protocol(
        {"template": template, "readers": list(readers), "seed": seed, "cases": source, **settings}
    )
    facts = [_case(protocol, template, number, rng) for number in range(1, cases + 1)]
    reads = []
    for case in facts:
        look = rng.normal(0, 0.6) + skill * ((case.truth or 0) - 0.5)
        for reader in readers:
            for gain, modality in enumerate(protocol.modalities):
                seen = look + rng.normal(0, 0.7) + 0.5 * gain * ((case.truth or 0) - 0.5)
                reads.append(_read(protocol, reader, modality.name, case, seen, rng))
    total = cases * len(protocol.modalities)
    statuses = tuple(ReaderStatus(name, total, total, 9.0 * total) for name in readers)
    build = (
        Build(image_size=256, generators=("dcgan",)) if protocol.study_design.has_arms else Build()
    )
    return StudyResults(protocol, tuple(facts), statuses, tuple(reads), build=build)


def stopped_early(study, reader, done):
    own = [read for read in study.reads if read.reader == reader]
    others = [read for read in study.reads if read.reader != reader]
    statuses = [replace(each, done=done) if each.name == reader else each for each in study.readers]
    return replace(study, reads=(*others, *own[:done]), readers=tuple(statuses))


def answered(study, answers):
    """The study with each read's answers replaced by `answers(read, truth)`."""
    truth = {case.number: case.truth for case in study.cases}
    reads = []
    for read in study.reads:
        given = {**read.answers, **answers(read, truth[read.case])}
        scores = {
            "rating": study.protocol.rating(given),
            "decision": study.protocol.decision(given),
        }
        reads.append(replace(read, answers=given, **scores))
    return replace(study, reads=tuple(reads))


def _case(protocol, template, number, rng):
    truth = {"panel-review": 1, "bac-grading": None}.get(template, number % 2)
    if protocol.study_design.has_arms:
        covariates = {"class": str(rng.choice(["normal", "benign", "malignant"]))}
        covariates |= {"generator": "dcgan"} if truth or template != "real-or-synthetic" else {}
        return CaseFacts(number, truth, number, covariates)
    covariates = {"age": str(rng.integers(45, 75)), "density": str(rng.choice(list("ABC")))}
    shown = [modality.name for modality in protocol.modalities if modality.findings != "none"]
    scores = {name: float(rng.normal(1.5 * (truth or 0))) for name in shown}
    return CaseFacts(number, truth, (number + 1) // 2, covariates, truth or 0, scores)


def _read(protocol, reader, modality, case, seen, rng):
    share = 1 / (1 + np.exp(-2 * seen))
    answers, marks = {}, ()
    for question in protocol.questions:
        level = 2 * abs(share - 0.5) if question.id == "confidence" else share
        if question.options:
            answers[question.id] = question.labels[int(level * len(question.labels))]
        elif question.kind == "number":
            answers[question.id] = round(100 * share)
        elif question.kind == "marks" and share > 0.4:
            marks = (ScoredMark(int(case.lesions and rng.random() < 0.8), round(100 * share)),)
    rating, decision = protocol.rating(answers), protocol.decision(answers)
    seconds = float(rng.lognormal(2, 0.4))
    return Read(
        reader,
        modality,
        case.number,
        0,
        case.number,
        answers,
        rating,
        decision,
        marks,
        seconds=seconds,
    )


def read_study_file(folder, template="real-or-synthetic", unfinished=None):
    """A small study built from image files, and answered at random."""
    rng = np.random.default_rng(0)
    rows, columns = np.mgrid[-1:1:64j, 0:1:64j]
    for arm in ("secret-real", "secret-fake"):
        (folder / arm).mkdir()
        for number in range(6):
            breast = (np.hypot(rows, columns) < 0.95) * rng.uniform(150, 200, rows.shape)
            if arm == "secret-fake":
                breast *= 0.7
            Image.fromarray(breast.astype(np.uint8)).save(folder / arm / f"{number}.png")
    path = folder / "trial.mrstudy"
    arms = {"real": folder / "secret-real", "synthetic": folder / "secret-fake", "count": 6}
    settings = {"template": template, "harmonise": {"levels": False}}
    if create_study(path, settings, readers=READERS, seed=1, **arms).blocked_by:
        accept_audit(path, "a trial")
    study = open_study_file(path)
    questions = [question for question in study.protocol().questions if question.options]
    for reader in READERS:
        with Sitting(study, reader) as sitting:
            while shown := sitting.pending():
                answers = {question.id: str(rng.choice(question.labels)) for question in questions}
                sitting.record(shown, Response(answers=answers, seconds=float(rng.uniform(2, 9))))
                if reader == unfinished:
                    break
    return path


def eventful_study(cases=80, **endpoint):
    """An aided study with skipped reads, hidden repeats, an arbiter and a corrected truth."""
    readers = (*READERS, "Dora")
    study = simulated_study("ai-aided", readers, cases, endpoint=endpoint)
    skipped = {"cannot_assess": True, "rating": None, "decision": None, "marks": (), "answers": {}}
    reads = [
        replace(each, **skipped) if at % 61 == 1 else each for at, each in enumerate(study.reads)
    ]
    aided = [read for read in reads if read.modality == "aided" and not read.cannot_assess]
    arbitrated = [replace(read, reader="Emil") for read in aided if read.reader == "Boris"]
    repeats = [replace(read, repeat=1) for read in aided[:16]]
    statuses = [
        replace(status, experience=Experience(years=2 + 5 * at, role="Radiologist"))
        for at, status in enumerate(study.readers)
    ]
    study = replace(
        study,
        reads=(*reads, *repeats),
        readers=tuple(statuses),
        rounds=(Round(1, "arbitration", tuple(arbitrated[::2])),),
        round_readers=("Emil",),
        corrected_cases=(2,),
    )
    first = [
        replace(case, truth=1, lesions=1) if case.number == 2 else case for case in study.cases
    ]
    return replace(study, before_correction=replace(study, cases=tuple(first)))
