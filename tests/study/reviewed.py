"""A small aided study with lesions, and three readers whose every answer is scripted."""

from mammoreader.imaging.annotations import Annotation
from mammoreader.imaging.shapes import Shape
from mammoreader.study.creation import write_study
from mammoreader.study.drafts import Aid, CaseContent, DraftCase, DraftImage, Lesion
from mammoreader.study.marks import Mark
from mammoreader.study.protocol_file import make_protocol
from mammoreader.study.responses import Response
from mammoreader.study.sitting import Sitting
from tests.study.building import QUICK
from tests.study.exams import VIEWS, stack_of, view

READERS = ("Anastasia", "Benedikt", "Cyprian")
LESION = Shape.circle(40, 96, 12, slot=1)
ELSEWHERE = Shape.circle(30, 50, 8, slot=1)
STACK = 4
YES_OR_NO = [{"label": "No", "score": 0}, {"label": "Yes", "score": 1}]
QUESTIONS = [
    {"id": "recall", "kind": "choice", "text": "Recall", "options": YES_OR_NO},
    {"id": "marks", "kind": "marks", "text": "Marks", "rated": False, "required": False}
    | {"shapes": ["point", "circle", "box", "outline"]},
    {"id": "comment", "kind": "text", "text": "Comment", "required": False},
]
# By the case's name: its truth, and what each reader draws, unaided and aided. None is no recall.
SCRIPT = {
    "found": (1, [[LESION]] * 2, [[LESION]] * 2, [[LESION]] * 2),
    "helped": (1, [None, [LESION]], [[LESION]] * 2, [[LESION]] * 2),
    "misplaced": (1, [[LESION]] * 2, [[LESION]] * 2, [[ELSEWHERE]] * 2),
    "alarm": (0, [None] * 2, [[ELSEWHERE]] * 2, [None] * 2),
    "clear": (0, [None] * 2, [None] * 2, [None] * 2),
}
LEFT_RATINGS = {"seen cancer": 50, "missed cancer": 49, "alarm": 80, "clear": 5}


def scripted_study(path, script=SCRIPT, records=None, **settings):
    """Four views and a stack of L CC. Each positive has `LESION`, which the model finds."""
    modalities = [{"name": "alone"}, {"name": "aided", "follows": "alone", "findings": "table"}]
    defaults = {
        "design": "diagnostic",
        "title": "Scripted",
        "seed": 1,
        "readers": READERS,
        "modalities": modalities,
        "questions": QUESTIONS,
        "endpoint": {"measure": "sensitivity", "decision": "recall", "compare": ["aided", "alone"]},
        "reading": QUICK,
    }

    def draft(index, name, truth):
        views = [view(index + slot, *each) for slot, each in enumerate(VIEWS)]
        images = [*map(DraftImage, views), stack_of(views[1], None)]
        finding = Annotation(Shape.circle(42, 94, 16), score=0.9) if truth else None
        aid = Aid("aided", f"Model score: {0.1 + 0.8 * truth:g}", 1 if truth else None, finding)
        content = CaseContent(images, [Lesion(1, LESION)] * truth, [aid], {"aided": float(truth)})
        facts = {"covariates": {"name": name, "site": "AB"[index % 2]}}
        sides = {"L": truth, "R": 0}
        return DraftCase(name, lambda: content, truth, name, breast_truth=sides, **facts)

    drafts = [draft(index, name, script[name][0]) for index, name in enumerate(script)]
    return write_study(path, make_protocol(defaults | settings), drafts, records or {})


def numbers(study):
    """Each case's number, by its name."""
    return dict(study.rows("SELECT json_extract(covariates, '$.name'), number FROM truth"))


def answer(shapes, **more):
    marks = [Mark(shape) for shape in shapes or ()]
    return Response(answers={"recall": "No" if shapes is None else "Yes", "marks": marks, **more})


def read_script(study, script=SCRIPT, readers=READERS, source=None):
    """Each comments with a word of their own, by which their answers can be traced."""
    query = "SELECT case_id, json_extract(covariates, '$.name') FROM truth"
    names = dict((source or study).rows(query))
    for reader in readers:
        with Sitting(study, reader) as sitting:
            while shown := sitting.pending():
                drawn = script[names[shown.case_id]][1 + READERS.index(reader)]
                response = answer(drawn[shown.modality == "aided"], comment=reader[::-1])
                sitting.record(shown, response)


def read_all(study, reader, response):
    with Sitting(study, reader) as sitting:
        while shown := sitting.pending():
            sitting.record(shown, response)


def rated_study(path):
    """Each breast has a rating, from one reader, and no decision."""
    study = scripted_study(
        path,
        {name: (int("cancer" in name),) for name in LEFT_RATINGS},
        readers=READERS[:1],
        modalities=[{"name": "aided", "findings": "table"}],
        questions=[{"id": "suspicion", "kind": "number", "text": "Suspicion", "breast": "each"}],
        endpoint={"measure": "auc", "rating": "suspicion"},
    )
    names = dict(study.rows("SELECT case_id, json_extract(covariates, '$.name') FROM truth"))
    with Sitting(study, READERS[0]) as sitting:
        while shown := sitting.pending():
            answers = {"suspicion_right": 5, "suspicion_left": LEFT_RATINGS[names[shown.case_id]]}
            sitting.record(shown, Response(answers=answers))
    return study
