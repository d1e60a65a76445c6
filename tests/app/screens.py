"""Every screen, for the accessibility test and the benchmarks."""

from buddybird.households.models import Outcome

VISITORS_SCREENS = {
    "welcome": "/",
    "sign-up": "/sign-up/",
    "log-in": "/login/",
    "forgot": "/forgot/",
    "join": "/join/",
    "offline": "/offline/",
    "not-found": "/no-such-page/",
}


def members_screens(household):
    """For a household with a match and a long recording."""
    clip = household.clips.filter(outcome=Outcome.MIMIC).exclude(audio="").latest("captured_at")
    typed = household.words.exclude(references__origin="recorded").last()
    return {
        "today": "/",
        "earlier-day": "/?day=2020-01-01",
        "favourites": "/moments/?favourite=on",
        "moments": f"/moments/?word={clip.word_id}",
        "sounds": "/sounds/",
        "sound": f"/sounds/{clip.id}/",
        "words": "/words/",
        "word": f"/words/{clip.word_id}/",
        **({"typed-word": f"/words/{typed.id}/"} if typed else {}),
        "listen": "/listen/",
        "practise": "/practise/",
        "progress": "/progress/",
        "recordings": "/recordings/",
        "recording": f"/recordings/{household.uploaded_recordings.first().id}/",
        "settings": "/settings/",
    }


def newcomers_screens(user):
    """Takes an account with no household through the first steps, as the caller goes from one to the next."""
    from buddybird.accounts.users import found_household
    from buddybird.households.birds import add_bird

    yield "no-household", "/start/"
    household = found_household(user=user)
    yield "first-bird", "/start/"
    add_bird(household=household, name="Mango")
    yield "first-word", "/words/"
    yield "empty-today", "/"
    yield "empty-progress", "/progress/"


def faults_of(page):
    """What axe finds against WCAG 2.2 AA and its own best practices, and whether the page scrolls sideways."""
    from axe_playwright_python.sync_playwright import Axe

    options = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}, "preload": False}
    page.evaluate(Axe().axe_script)
    violations = page.evaluate("options => axe.run(options).then(found => found.violations)", options)
    faults = [f"{rule['id']}: {node['html'][:120]}" for rule in violations for node in rule["nodes"]]
    too_wide = page.evaluate("document.documentElement.scrollWidth > innerWidth")
    return faults + ["It is wider than the window."] * too_wide
