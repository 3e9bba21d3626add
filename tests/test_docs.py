"""The manual's state diagram is held to the code."""

import re
from pathlib import Path

from reviews.invoices.services.transitions import all_transitions

PAGE = Path(__file__).parents[1] / "docs" / "using" / "invoices.md"


def test_the_state_diagram_shows_every_transition_and_no_other():
    (diagram,) = re.findall(r"```mermaid\s+stateDiagram-v2\n(.*?)```", PAGE.read_text(), re.DOTALL)
    arrows = re.findall(r"^\s*(\w+) --> (\w+)\s*:?(.*)$", diagram, re.MULTILINE)
    drawn = {(source, target, name.strip()) for source, target, names in arrows for name in names.split(",")}
    assert drawn == {(str(t.source), str(t.target), t.name) for t in all_transitions()}


def test_every_link_and_picture_in_the_docs_leads_to_a_file_and_a_heading():
    root = Path(__file__).parent.parent
    broken = [
        f"{page.name}: {target}#{anchor}"
        for page in [*root.glob("*.md"), *root.glob("docs/*/*.md")]
        for target, anchor in re.findall(r'(?:\]\(|src=")([^)"#:]*)(?:#([^)"]+))?[)"]', page.read_text())
        if not leads_somewhere(page.parent / target if target else page, anchor)
    ]
    assert broken == []


def leads_somewhere(path, anchor):
    if not (anchor and path.exists()):
        return path.exists()
    headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return anchor in {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
