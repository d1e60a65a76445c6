"""A paired phone, on which nobody is signed in. Each time that its page loads, it hears one sound of a given pitch."""

from datetime import UTC, datetime

from tests.app.browsing import button, expect
from tests.listening.rooms import beeps, room
from tests.servers import wait_for

QUIET_SECONDS = 300  # Chromium plays the file in a loop.
# The server takes the clip, and the connection breaks before it can say so.
LOSE_ANSWERS = """
const realFetch = fetch;
window.fetch = async (url, options) => {
  const response = await realFetch(url, options);
  if (sessionStorage.getItem("losing") && String(url).endsWith("listener/clips/")) throw new TypeError("Broken");
  return response;
};
"""


class CagePhone:
    def __init__(self, page, microphone):
        self.page, self._microphone = page, microphone

    def pair(self, link, hearing):
        self._microphone.hears(beeps(hearing, then=QUIET_SECONDS))
        self.paired_at = datetime.now(UTC)
        self.page.goto(link)
        button(self.page, "Listen on this device").click()
        expect(self.page.locator("#sent")).to_have_text("Sounds sent: 1")
        wait_for(lambda: self.page.evaluate("caches.match('/listen/').then(Boolean)"))

    def loses_the_answer_to(self, pitch):
        self.page.add_init_script(LOSE_ANSWERS)
        self.page.evaluate("sessionStorage.setItem('losing', 'yes')")
        self.reloads_and_hears(pitch, waiting=1)
        expect(self.page.locator("#trouble")).to_contain_text("out of reach")

    def reloads_and_hears(self, pitch, waiting):
        self._reload(beeps(pitch, then=QUIET_SECONDS))
        expect(self.page.locator("#waiting")).to_have_text(f"Waiting to go: {waiting}")

    def is_reloaded_in_the_middle_of(self, pitch, waiting):
        self._reload(room(QUIET_SECONDS, sounds=[(1.5, 10, -25, pitch)]))
        expect(self.page.locator("#level .sound").nth(5)).to_be_attached()
        self._reload(room(QUIET_SECONDS))
        expect(self.page.locator("#waiting")).to_have_text(f"Waiting to go: {waiting}")
        self.page.evaluate("sessionStorage.removeItem('losing')")

    def _reload(self, sound):
        self._microphone.hears(sound)
        self.page.reload()
        expect(self.page.locator("#headline")).to_have_text("Listening")
