"""What a push and a mail say, in the active language."""

from collections.abc import Sequence

from django.conf import settings
from django.urls import reverse
from django.utils.translation import gettext as _

from buddybird.accounts import mail
from buddybird.notifications.models import Notice, Preferences
from buddybird.progress.states import event_text


def message_of(notice: Notice) -> dict[str, str]:
    """A phone shows one message of each `tag`."""
    if notice.event:
        title = _("A first word!") if notice.kind == "first_word" else _("A word learned!")
        body, url = event_text(notice.event), "/progress/"
    else:
        assert notice.listener
        if notice.listener.state == "silent":
            body = _("“%s” hears nothing at all. Check its microphone.")
        else:
            body = _("“%s” is not connected. Check its power and its network.")
        title, body, url = _("A listener has stopped hearing"), body % notice.listener.name, "/listen/"
    return {"kind": notice.kind, "title": title, "body": body, "url": url, "tag": notice.id.hex}


def send_evening_mail(preferences: Preferences, notices: Sequence[Notice]) -> None:
    """Its Message-ID is the same at each attempt, so that a mailbox can tell a repeat."""
    messages = [message_of(notice) for notice in notices]
    unsubscribe = f"{preferences.site}{reverse('unsubscribe')}?key={preferences.unsubscribe_key}"
    paragraphs = [f"{each['body']}\n{preferences.site}{each['url']}" for each in messages]
    paragraphs.append(_("You asked BuddyBird for this mail. To stop it:") + f"\n{unsubscribe}\n")
    domain = settings.DEFAULT_FROM_EMAIL.rpartition("@")[2].rstrip(">")
    mail.send(
        to=preferences.member.user.email,
        subject="BuddyBird: " + " ".join(messages[0]["body"].split()),
        body="\n\n".join(paragraphs),
        headers={
            "Message-ID": f"<{notices[0].id.hex}.{preferences.member_id}.{len(notices)}@{domain}>",
            "List-Unsubscribe": f"<{unsubscribe}>",
            "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
        },
    )
