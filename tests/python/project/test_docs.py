"""The docs against the code."""

import re
import subprocess
import sys

import pytest

from support import BUILD, ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_page_on_operators_is_current(tmp_path):
    script, fresh = ROOT / "scripts/document_operators.py", tmp_path / "operators.md"
    subprocess.run([sys.executable, script, BUILD / "libulna.so", fresh], check=True)
    assert (ROOT / "docs/operators.md").read_text() == fresh.read_text(), "run 'make docs'"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


@pytest.mark.parametrize(
    "page",
    ["api.md", "backends.md", "concurrency.md", "memory.md", "migrating.md", "saved-models.md"],
)
def test_a_page_on_the_api_names_only_what_the_headers_have(page):
    headers = "".join(path.read_text() for path in ROOT.glob("include/**/*.h"))
    named = set(re.findall(r"\bulna_\w+|\bULNA_\w+", (ROOT / "docs" / page).read_text()))
    assert named - set(re.findall(r"\w+", headers)) <= {"ULNA_ISA"}
