"""From starting a job to promotion, a clip judged by the new version, and rollback."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from buddybird.registry.loading import deployed_points
from evaluation.jobs.worker import JobWorker

pytestmark = pytest.mark.browser

JOB_MILLISECONDS = 240_000


@pytest.fixture
def evaluation_worker(transactional_db):
    stop = threading.Event()

    def serve():
        worker = JobWorker("test")
        while worker.run_chunk() or not stop.wait(0.1):
            pass
        connection.close()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(serve)
        yield
        stop.set()
        running.result()


def test_learn_promote_judge_and_roll_back(
    evaluation_worker,
    few_practice_voices,
    staff,
    dataset,
    live,
    taught,
    make_clip,
    demo_mimic,
    work,
    open_page,
):
    dataset.items.filter(side="test").exclude(kind__in=["reference", "mimic"]).delete()
    dataset.items.filter(word="안녕").delete()
    page = open_page(staff)

    def judged_by():
        clip = make_clip(demo_mimic.path)
        work()
        return clip.results.get().judgement.point

    page.goto("/admin/evaluation/job/")
    page.get_by_role("link", name="Learn from review").click()
    page.get_by_label("Encoder").fill("mfcc")
    page.keyboard.press("Enter")
    page.get_by_role("progressbar").wait_for()

    page.get_by_text("The candidate is worse on").wait_for(timeout=JOB_MILLISECONDS)
    assert "measures, the candidate is better on" in page.locator(".finding").inner_text()
    page.get_by_role("img", name="Words found against false matches").wait_for()
    page.get_by_role("img", name="Reliability against the rejection rate").wait_for()
    page.wait_for_function("() => [...document.images].every(image => image.naturalWidth)")
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_label("Reason, for the log").fill("To see it fail.")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.get_by_text("Now live:").wait_for(timeout=JOB_MILLISECONDS)
    assert judged_by().version.spec["encoder"]["preset"] == "mfcc"

    page.locator(".study").get_by_role("link", name="Live models").click()
    page.get_by_role("cell", name="To see it fail.").wait_for()
    page.get_by_role("button", name="Roll back").click()
    page.get_by_text("Live again:").wait_for()
    assert judged_by() == deployed_points()["judge"] == live.judge_point

    page.goto("/admin/registry/modelversion/add/")
    page.locator("input[type=file]").set_input_files(__file__)
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_text("is not a BuddyBird model").wait_for()
