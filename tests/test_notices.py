"""The notices keep up with what the wheel asks for and holds."""

import json
import re
from pathlib import Path
from runpy import run_path

import pytest

from mammoreader.locations import resource_path, shipped_model

notices = run_path(str(Path(__file__).parents[1] / "packaging" / "notices.py"))


def test_every_dependency_has_its_licence_text():
    texts = resource_path("third-party", "LIBRARY-LICENSES.txt").read_text("utf-8")
    named = {
        name.lower().replace("_", "-") for name in re.findall(r"^={100}\n(\S+): ", texts, re.M)
    }
    assert named == set(map(str.lower, notices["dependencies"]())), "run packaging/notices.py"


@pytest.mark.parametrize(
    ("licence", "refused"),
    [
        ("GPL-3.0-or-later", True),
        ("MIT AND GPL-2.0-only", True),
        ("GNU Affero General Public License v3 (AGPLv3)", True),
        ("LGPL-3.0-only OR GPL-2.0-only OR GPL-3.0-only", False),
        ("BSD-3-Clause", False),
    ],
)
def test_the_gpl_is_refused_unless_there_is_a_choice(licence, refused):
    assert notices["is_only_gpl"](licence) == refused


def test_weights_and_their_data_are_credited():
    page = resource_path("third-party", "NOTICES.md").read_text("utf-8")
    cards = list(shipped_model("").glob("*/card.json"))
    assert cards
    for card in cards:
        text = card.read_text("utf-8")
        if "origin" in json.loads(text).get("weights", {}):
            assert f"`{card.parent.name}`" in page
        for authors in set(re.findall(r'"terms": "[^"]*?(\w+ et al\.)', text)):
            assert authors in page
