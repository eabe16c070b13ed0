import inspect
import re
import runpy
from pathlib import Path

import pytest

import memori_sql

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, output, id=f"{page.name}-{number}")
    for page in PAGES
    for number, (code, output) in enumerate(
        re.findall(r"(?s)```python\n(.*?)```(?:\n\n```text\n(.*?)```)?", page.read_text())
    )
]


@pytest.mark.parametrize(("code", "output"), EXAMPLES)
def test_the_examples_run_and_print_what_the_page_shows(code, output, provider, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_BASE_URL", provider.route["api_base"])
    monkeypatch.setenv("OPENAI_API_KEY", "test-key")
    exec(code, {})
    if enabled := memori_sql.api.instance._enabled:
        enabled.close()
    assert capsys.readouterr().out == output


def test_the_configuration_page_is_current(capsys):
    runpy.run_path(str(ROOT / "docs" / "configuration.py"))
    assert capsys.readouterr().out == (ROOT / "docs" / "configuration.md").read_text(), "run `make generated`"


def test_every_public_name_is_documented():
    methods = [name for name in vars(memori_sql.Memori) if not name.startswith("_")]
    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in (*memori_sql.__all__, *methods) if not re.search(rf"`{name}\b", page)] == []
    assert [name for name in methods if not inspect.getdoc(getattr(memori_sql.Memori, name))] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
