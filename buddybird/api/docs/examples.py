"""What "Try it out" fills in. Left alone, Swagger UI sends "string" and true in every field, the optional ones too."""

from typing import Any

_ACCOUNT = {"email": "me@example.com", "password": "sunflower-seeds"}
# Never the example's own password, so that one stray click erases nothing.
_CONFIRM = {"password": "YOUR PASSWORD"}

# By operation id. Each is safe to send as it stands.
BODIES: dict[str, dict[str, Any]] = {
    "account_delete_create": _CONFIRM,
    "account_notifications_partial_update": {"evening_mail": False, "language": "en"},
    "account_push_create": {"endpoint": "FROM THE BROWSER", "keys": {"p256dh": "ITS KEY", "auth": "ITS SECRET"}},
    "auth_login_create": _ACCOUNT | {"device": "Phone by the cage"},
    "auth_password_change_create": _CONFIRM | {"new_password": "millet-and-apple"},
    "auth_password_forgot_create": {"email": _ACCOUNT["email"]},
    "auth_password_reset_create": {
        "email": _ACCOUNT["email"],
        "code": "THE MAILED CODE",
        "new_password": "millet-and-apple",
    },
    "auth_register_create": _ACCOUNT | {"time_zone": "Asia/Seoul", "sharing": False, "research": False},
    "birds_create": {"name": "Kiwi", "species": "budgerigar"},
    "birds_partial_update": {"name": "Kiwi"},
    "clips_answers_create": {"said": "squawk"},
    "clips_feedback_create": {"right": True, "submit": False},
    "clips_partial_update": {"kept": True},
    "household_create": {"name": "The Perch", "time_zone": "Asia/Seoul"},
    "household_delete_create": _CONFIRM,
    "household_invitations_create": {"email": "housemate@example.com"},
    "household_join_create": {"invitation": "ABCD-EFGH-JKMN"},
    "household_members_partial_update": {"role": "housemate"},
    "household_partial_update": {"name": "The Perch"},
    "listener_heartbeat_create": {"state": "listening", "seconds": 60},
    "listener_pair_create": {"code": "THE PAIRING CODE"},
    "listeners_create": {"name": "Phone by the cage"},
    "listeners_partial_update": {"name": "Phone by the cage"},
    "playbacks_create": {"seconds": 2},
    "practice_quiet_hours_partial_update": {"start": "21:00", "end": "07:00"},
    "practice_schedules_create": {"word": "THE WORD'S ID", "at": "08:00"},
    "practice_schedules_partial_update": {"enabled": True},
    "practice_sessions_create": {"word": "THE WORD'S ID", "rounds": 3, "repeats": 10},
    "matches_partial_update": {"favourite": True},
    "recordings_create": {"name": "sunday.mp4", "size": 9000000},
    "words_create": {"text": "pretty bird"},
    "words_partial_update": {"language": "en"},
    "words_prompts_create": {"pitch": 2, "pace": 0.8},
    "words_references_partial_update": {"takes": [{"start": 0.2, "end": 0.9}]},
}


def add_examples(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """A postprocessing hook. A body that can be JSON is shown only as that; an upload's fields start empty."""
    for operation in (operation for methods in result["paths"].values() for operation in methods.values()):
        if not (body := operation.get("requestBody")):
            continue
        if as_json := body["content"].get("application/json"):
            body["content"] = {"application/json": as_json | {"example": BODIES.get(operation["operationId"], {})}}
            continue
        name = body["content"]["multipart/form-data"]["schema"]["$ref"].rpartition("/")[2]
        for field in result["components"]["schemas"][name]["properties"].values():
            field["example"] = [] if field.get("type") == "array" else ""
    return result
