import re
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from drf_spectacular.generators import SchemaGenerator

DOCS = Path(__file__).parents[2] / "docs"


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / "api.md").read_text(), re.DOTALL)


def test_the_app_in_the_guide_prints_what_the_guide_says(live_server, work, capsys):
    program = "\n".join(blocks("python")).replace("http://127.0.0.1:8000", live_server.url)
    capsys.readouterr()

    with ThreadPoolExecutor(1) as phone:
        app = phone.submit(exec, program, names := {})
        while wait([app], timeout=0.1).not_done:
            work()
        app.result()
    names["session"].close()  # Its connection holds a thread of the server, and that one of the database.

    assert [capsys.readouterr().out] == blocks("text")


def test_the_docs_introduce_every_resource_and_show_only_real_requests():
    """That /api/docs/ describes each single operation is in test_docs_page.py."""
    text = "".join(page.read_text() for page in DOCS.glob("*.md"))
    paths = SchemaGenerator().get_schema(public=True)["paths"]
    routes = {re.sub(r"\{\w+\}", "ID", path.removeprefix("/api/v1/")): methods for path, methods in paths.items()}
    shown = re.findall(r"`(GET|POST|PUT|PATCH|DELETE) (?:/api/v1/)?(\w[^`? ]*)", text)

    assert {name for route in routes if f"{(name := route.partition('/')[0])}/" not in text} == set()
    assert [each for each in shown if each[0].lower() not in routes.get(re.sub(r"\bN\b", "ID", each[1]), ())] == []
