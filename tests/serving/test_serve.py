import json
import re
import subprocess
from pathlib import Path

import psutil
import pytest
import requests

from buddybird.api.limits import MAX_UPLOAD_BYTES
from buddybird.practice.demo import demo_clips
from tests.servers import wait_for
from tests.sounds import tone

ROOT = Path(__file__).parents[2]


def printed_password(server, email):
    return re.search(rf"{email}\s+password: (\w+)", server.output)[1]


def descendants(server):
    found = psutil.Process(server.process.pid).children(recursive=True)
    assert len(found) >= 3  # The web server, and two of Celery's.
    return found


def alive(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return list(filter(running, processes))


@pytest.fixture(scope="module")
def server(start_server):
    server = start_server("--demo")
    server.wait_for_line("Ready to judge clips")
    return server


@pytest.fixture(scope="module")
def browser(server):
    """Logged in as staff."""
    with requests.Session() as browser:
        page = browser.get(f"{server.url}/admin/")
        form = {"username": "admin@localhost", "password": printed_password(server, "admin@localhost")}
        browser.post(page.url, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]})
        yield browser


@pytest.fixture(scope="module", autouse=True)
def demo_job_cancelled(server, browser):
    """It would keep a core busy for as long as the server runs."""
    form = {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}
    assert browser.post(f"{server.url}/admin/evaluation/job/1/cancel/", form, allow_redirects=False).status_code == 302


@pytest.fixture(scope="module")
def demo(server):
    """The owner, once the demo's clips are judged."""
    server.wait_for_line("The demo's clips")
    login = {"email": "demo@localhost", "password": printed_password(server, "demo@localhost")}
    with requests.Session() as session:
        token = session.post(f"{server.url}/api/v1/auth/login/", json=login).json()["token"]
        session.headers["Authorization"] = f"Bearer {token}"
        yield session


@pytest.fixture
def upload(server, demo):
    """The request that uploads a tone, ready to send."""
    bird = demo.get(f"{server.url}/api/v1/birds/").json()["results"][0]["id"]
    request = requests.Request("POST", f"{server.url}/api/v1/clips/", data={"bird": bird}, files={"audio": tone()})
    return demo.prepare_request(request)


def test_the_demo_shows_each_outcome(server, demo):
    clips = demo.get(f"{server.url}/api/v1/clips/").json()["results"]

    by_client_id = {clip["client_id"]: clip["outcome"] for clip in clips}
    outcomes = [by_client_id[f"demo-{number + 1}"] for number in range(len(demo_clips()))]
    assert outcomes == [clip.outcome for clip in demo_clips()]
    assert set(outcomes) == {"too_quiet", "not_parrot", "no_reference", "no_mimic", "maybe", "mimic"}
    assert "Traceback" not in server.output


def test_the_walk_through_in_the_readme(server, demo):
    script = re.search(r"## Judge a clip.*?```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    script = script.replace("http://127.0.0.1:8000", server.url)

    output = subprocess.check_output(["bash", "-euo", "pipefail", "-c", script], cwd=ROOT, text=True, timeout=60)

    assert json.loads(output[output.rindex("\n{") :])["outcome"] == "mimic"


def test_staff_can_log_in_and_pages_have_their_styles(server, browser):
    page = browser.get(f"{server.url}/admin/")

    assert page.url == f"{server.url}/admin/"
    styles = re.findall(r'href="(/static/[^"]+\.css)', page.text)
    assert {browser.get(server.url + style).status_code for style in styles} == {200}


def test_an_upload_may_be_chunked(demo, upload):
    del upload.headers["Content-Length"]
    upload.prepare_body(iter([upload.body[:1000], upload.body[1000:]]), None)

    assert demo.send(upload).status_code == 201


@pytest.mark.parametrize("chunked", [False, True])
def test_a_client_that_sends_too_much_hears_why(server, demo, chunked):
    body = bytes(2 * MAX_UPLOAD_BYTES)

    response = demo.post(f"{server.url}/api/v1/clips/", iter([body]) if chunked else body)

    assert (response.status_code, response.json()["code"]) == (413, "too_large")


def test_a_second_server_on_the_same_home_is_refused(server, start_server):
    second = start_server()

    assert second.process.wait(60) == 1
    assert "Another `buddybird serve`" in second.output


def test_a_killed_worker_is_replaced_and_no_clip_is_lost(server, demo, upload):
    children = psutil.Process(server.process.pid).children()
    next(child for child in children if "clips" in child.cmdline()).kill()
    wait_for(lambda: requests.get(f"{server.url}/healthz").status_code == 503)

    clip = demo.send(upload).json()["id"]

    wait_for(lambda: demo.get(f"{server.url}/api/v1/clips/{clip}/").json()["outcome"] != "pending")
    assert requests.get(f"{server.url}/healthz").status_code == 200


def test_a_killed_server_leaves_no_process_and_starts_again_as_it_was(server, start_server):
    """The last in this file, since it ends the server that they share."""
    secret, children = (server.home / "secret-key").read_text(), descendants(server)

    server.process.kill()
    wait_for(lambda: not alive(children), seconds=10)

    second = start_server("--demo")
    second.wait_for_line("The demo's clips")
    children = descendants(second)
    assert second.stop() == 0
    assert not alive(children)
    assert "password" not in second.output
    assert [path for path in second.home.parent.iterdir() if path.suffix != ".log"] == [second.home]
    assert "Traceback" not in second.output
    assert (second.home / "secret-key").read_text() == secret
