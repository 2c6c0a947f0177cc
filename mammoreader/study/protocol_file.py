"""Protocols to and from TOML, and the shipped templates they start from."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from mammoreader.databases import is_database
from mammoreader.errors import UserError
from mammoreader.locations import resource_path
from mammoreader.outputs import write_file
from mammoreader.study.endpoint import EndpointQuestion
from mammoreader.study.instructions import with_pictures_at
from mammoreader.study.measures import CHANCE
from mammoreader.study.protocol import Protocol
from mammoreader.study.protocol_checks import problems
from mammoreader.study.questions import as_written, for_each_breast

TEMPLATES = (
    "real-or-synthetic",
    "forced-choice",
    "panel-review",
    "diagnostic",
    "ai-aided",
    "crossover",
    "tomosynthesis",
    "bac-grading",
    "double-reading",
    "reference-standard",
)
MAX_BYTES = 1_000_000

Asked = TypeVar("Asked", bound=EndpointQuestion)


def template_path(name: str) -> Path:
    if name not in TEMPLATES:
        raise UserError(f"There is no template {name!r}. Choose from: {', '.join(TEMPLATES)}.")
    return resource_path("protocols", f"{name}.toml")


def write_template(name: str, path: Path, force: bool = False) -> None:
    write_file(path, template_path(name).read_bytes(), force)


def load_protocol(path: str | Path) -> Protocol:
    """Read a protocol file. Paths in it are relative to the file."""
    path = Path(path)
    settings = _read_toml(path)
    try:
        protocol = make_protocol(settings)
    except UserError as error:
        raise UserError(f"{path}: {error}") from None

    def located(place: str) -> str:
        return str(path.parent / Path(place).expanduser()) if place else ""

    replace, cases = msgspec.structs.replace, protocol.cases
    synthetic = {name: located(place) for name, place in cases.synthetic.items()}
    cases = replace(
        cases, real=located(cases.real), source=located(cases.source), synthetic=synthetic
    )
    cases = replace(cases, without=tuple(map(located, cases.without)))
    modalities = tuple(replace(each, model=located(each.model)) for each in protocol.modalities)
    instructions = with_pictures_at(protocol.instructions, located)
    return replace(protocol, instructions=instructions, cases=cases, modalities=modalities)


def make_protocol(settings: Mapping[str, Any]) -> Protocol:
    """Validate settings shaped like a protocol file, laid over the `template` they name."""
    try:
        settings = _spelt_out(_with_template(settings))
        protocol = msgspec.convert(settings, Protocol)
    except msgspec.ValidationError as error:
        raise UserError(_reworded(str(error))) from None
    protocol = _with_named_test(protocol, settings.get("endpoint", {}))
    protocol = msgspec.structs.replace(protocol, questions=for_each_breast(protocol.questions))
    if found := list(problems(protocol)):
        raise UserError("; ".join(found[:3]) + ".")
    return protocol


def _with_named_test(protocol: Protocol, stated: Mapping[str, Any]) -> Protocol:
    """A new study freezes today's test by name, so that no later default can change it."""
    usual = {"scale": "logit"} | (
        {"test": "permutation"} if protocol.study_design.hides_arms else {}
    )
    unstated = {key: value for key, value in usual.items() if key not in stated}
    replace = msgspec.structs.replace
    further = {
        key: tuple(map(_without_idle_null, getattr(protocol.endpoint, key), stated.get(key, ())))
        for key in ("also", "then")
    }
    endpoint = _without_idle_null(replace(protocol.endpoint, **unstated, **further), stated)
    return replace(protocol, endpoint=endpoint)


def _without_idle_null(asked: Asked, stated: Mapping[str, Any]) -> Asked:
    """Where 0.5 is not chance, as for a sensitivity, one modality is estimated and not tested."""
    estimated = asked.hypothesis == "difference" and asked.measure not in CHANCE
    return (
        msgspec.structs.replace(asked, null=None) if estimated and "null" not in stated else asked
    )


def protocol_settings(protocol: Protocol) -> dict[str, Any]:
    """The protocol as `make_protocol` takes it."""
    written = msgspec.structs.replace(protocol, questions=as_written(protocol.questions))
    settings: dict[str, Any] = _without_none(msgspec.to_builtins(written))
    return settings


def save_protocol(protocol: Protocol, path: str | Path, force: bool = False) -> None:
    write_file(Path(path), protocol_text(protocol), force)


def frozen_protocol(text: str) -> Protocol:
    """Undoes `protocol_text`. Today's templates and defaults must not change what it says."""
    settings = msgspec.toml.decode(text)
    endpoint = settings.get("endpoint", {})
    for asked in (endpoint, *endpoint.get("also", ()), *endpoint.get("then", ())):
        asked.setdefault("null", None)  # TOML has no word for none.
    protocol = msgspec.convert(settings, Protocol)
    return msgspec.structs.replace(protocol, questions=for_each_breast(protocol.questions))


def protocol_text(protocol: Protocol, comments: Sequence[str] = ()) -> str:
    heading = "".join(f"# {line}\n" for line in comments)
    return heading + msgspec.toml.encode(protocol_settings(protocol)).decode()


def _read_toml(path: Path) -> dict[str, Any]:
    if is_database(path):
        raise UserError(f"{path} is a study or another database, not a protocol.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path} is too large to be a protocol (the limit is 1 MB).")
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        slashes = re.search("escape|hex value", str(error), re.IGNORECASE)
        hint = " Put a path with backslashes in 'single quotes'." if slashes else ""
        raise UserError(f"{path} is not valid TOML: {error}.{hint}") from None


def _with_template(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Tables are merged key by key; lists, such as the questions, replace the template's."""
    if not settings.get("template"):
        return dict(settings)
    merged = _with_template(_read_toml(template_path(str(settings["template"]))))
    for key, value in settings.items():
        both_tables = isinstance(value, Mapping) and isinstance(merged.get(key), dict)
        merged[key] = {**merged[key], **value} if both_tables else value
    return merged


def _spelt_out(settings: dict[str, Any]) -> dict[str, Any]:
    """Expand the short forms: an option as its label, one synthetic folder, one truth word."""
    result: dict[str, Any] = _without_none(settings)
    cases, questions = result.get("cases"), _questions_in(result)
    for question in (*questions, *(own for each in questions for own in _questions_in(each))):
        if isinstance(question.get("options"), list):
            question["options"] = [
                {"label": str(option)} if isinstance(option, str | int) else option
                for option in question["options"]
            ]
    if isinstance(cases, dict):
        if isinstance(cases.get("synthetic"), str):
            cases["synthetic"] = {"synthetic": cases["synthetic"]} if cases["synthetic"] else {}
        for key in ("positive", "negative"):
            words = [cases[key]] if isinstance(cases.get(key), str | int) else cases.get(key)
            if isinstance(words, list):
                cases[key] = [str(word) if isinstance(word, int) else word for word in words]
    if isinstance(result.get("readers"), list):
        names = result["readers"]
        result["readers"] = [name.strip() if isinstance(name, str) else name for name in names]
    return result


def _questions_in(table: dict[str, Any]) -> list[dict[str, Any]]:
    listed = table.get("questions")
    return [each for each in listed if isinstance(each, dict)] if isinstance(listed, list) else []


def _without_none(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_none(item) for key, item in value.items() if item is not None}
    if isinstance(value, list | tuple):
        return [_without_none(item) for item in value]
    return str(value) if isinstance(value, Path) else value


def _reworded(message: str) -> str:
    problem, _, place = message.partition(" - at ")
    for library_words, plain_words in (
        ("Object contains unknown field", "unknown key"),
        ("Object missing required field", "missing key"),
        ("Expected", "expected"),
        ("`str`", "text"),
        ("`array`", "a list"),
        ("`object`", "a table"),
        ("`int`", "a whole number"),
        ("`float`", "a number"),
        ("`bool`", "true or false"),
    ):
        problem = problem.replace(library_words, plain_words)
    if problem.startswith("Invalid enum value"):
        given = problem.removeprefix("Invalid enum value ")
        problem = f"{given} is not one of {', '.join(_choices(place))}"
    key = re.sub(r"\[(\d+)\]", lambda index: f" #{int(index[1]) + 1}", place.strip("`$."))
    return f"{key}: {problem}." if key else f"{problem}."


def _choices(place: str) -> list[str]:
    """The words allowed at a place such as `$.questions[0].kind`."""
    kind: Any = msgspec.inspect.type_info(Protocol)
    for name, index in re.findall(r"\.(\w+)(\[\d+\])?", place):
        kind = next(field.type for field in kind.fields if field.name == name)
        kind = kind.item_type if index else kind
    return list(kind.values)
