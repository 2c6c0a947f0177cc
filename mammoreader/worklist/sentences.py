"""What is said of an exam. Only a confirmed grade gets the words of a report."""

from collections.abc import Mapping

from mammoreader.phrases import counted, listed
from mammoreader.worklist.change import Prior, difference
from mammoreader.worklist.figures import Figures, of_patient
from mammoreader.worklist.records import ExamResult
from mammoreader.worklist.views import STANDARD_VIEWS
from mammoreader.worklist.wording import ReportPhrases

Breasts = Mapping[str | None, Figures]
UNCONFIRMED = "UNCONFIRMED: no clinician has confirmed this result"
_SIDES = {"R": "right", "L": "left", None: "unknown_side"}


def report_sentence(grade: int, breasts: Breasts, say: ReportPhrases | None = None) -> str:
    """The grade, the sides that were seen, and the measurements of each breast."""
    say = say or ReportPhrases()
    affected = {side for side, figures in breasts.items() if figures.present}
    named = affected if grade else set(breasts)
    where = ""
    if named in ({"R"}, {"L"}):
        where = say(f"in_{_SIDES[next(iter(named))]}")
    elif grade and named >= {"R", "L"}:
        where = say("in_both")
    meaning = say(f"grade_{grade}") if grade else ""
    figures = _fields(of_patient(breasts), say)
    name = "present" if grade else "absent"
    headline = say(name, where=where, grade=grade, meaning=meaning, **figures)
    return _joined(headline, *(_measurements(breasts, say, grade) if grade else ()))


def confirmed_sentence(result: ExamResult, grade: int, prior: Prior | None) -> str:
    say = ReportPhrases()
    parts = [report_sentence(grade, result.breasts, say), _views(result, say)]
    if prior and prior.confirmed:
        unmeasured = grade and not of_patient(result.breasts).present
        areas = {} if unmeasured else prior.areas(result.breasts)
        where = say(f"in_{_SIDES[prior.only_side]}") if prior.only_side else ""
        facts = {"date": prior.date, "grade": prior.grade, "where": where}
        # A sum over other breasts than the prior's own would misquote it.
        if areas and areas.keys() == prior.breasts.keys():
            then, now = (sum(each) for each in zip(*areas.values(), strict=True))
            change = {"area": f"{then:.1f}", "change": difference(then, now)}
            parts.append(say("prior", **facts, **change))
        else:
            parts.append(say("prior_grade_only", **facts))
    return _joined(*parts)


def summary(result: ExamResult, warn: bool = True) -> str:
    """The confirmed sentence, or else words that nobody could take for one.

    Leave out the warning only beside the `status_line`, which gives it.
    """
    if result.confirmation:
        return result.confirmation.sentence
    say = ReportPhrases(own=False)
    parts = [f"{UNCONFIRMED}."] if warn else []
    if not result.whole:
        causes = "; ".join(gap.cause for gap in result.gaps) or "nothing was measured"
        parts.append(f"The exam has no grade: {causes}.")
    else:
        parts.append(f"The outlines suggest grade {result.suggested}.")
    parts += _measurements(result.breasts, say)
    if result.doubts:
        doubts = counted(result.doubts, "doubtful segment")
        parts.append(f"Not counted, and still to be checked: {doubts}.")
    return _joined(*parts, _views(result, say))


def status_line(result: ExamResult) -> str:
    return result.confirmation.statement if result.confirmation else UNCONFIRMED


def _measurements(breasts: Breasts, say: ReportPhrases, grade: int | None = None) -> list[str]:
    if not any(figures.present for figures in breasts.values()):
        return []
    # A clinician's own grade, or a vessel with only specks, must not make the sentence deny itself.
    has_many = any(figures.vessels >= 3 for figures in breasts.values())
    phrase = "breast_uncounted" if grade == (2 if has_many else 3) else "breast"
    parts = [
        say(phrase, breast=say(_SIDES[side]), **_fields(figures, say))
        if figures.present
        else say("clear_breast", breast=say(_SIDES[side]))
        for side, figures in breasts.items()
        if figures.present or side
    ]
    if None in breasts and breasts[None].present:
        # That view shows one of the breasts, so neither can be called clear.
        return [part for part, each in zip(parts, breasts.values(), strict=True) if each.present]
    if all(side in breasts and breasts[side].present for side in "RL"):
        parts.append(say("both", **_fields(of_patient(breasts), say)))
    return parts


def _views(result: ExamResult, say: ReportPhrases) -> str:
    seen = {(marks.laterality, marks.view) for marks in result.marks}
    if seen >= STANDARD_VIEWS or not seen or not all(map(all, seen)):
        return ""
    names = dict.fromkeys(view.name for view in result.views if view.marks)
    return say("views", views=listed(list(names)))


def _fields(figures: Figures, say: ReportPhrases) -> dict[str, str]:
    vessels = say("one_vessel" if figures.vessels == 1 else "vessels", count=figures.vessels)
    area, length = f"{figures.area_mm2:.1f}", f"{figures.length_mm:.0f}"
    return {"area": area, "length": length, "vessels": vessels}


def _joined(*parts: str) -> str:
    return " ".join(filter(None, parts))
