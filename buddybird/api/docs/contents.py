"""The page's sections, in the order of a first visit."""

from typing import Any

# Each section's title and introduction, and the summary of each of its operations, by id.
SECTIONS = [
    (
        "Sign in",
        "Start here. This page keeps the token that you get, and sends it with every later request.",
        {
            "auth_register_create": "Sign up",
            "auth_login_create": "Log in",
            "auth_logout_create": "Log out",
        },
    ),
    (
        "Add a bird",
        "A clip can name its bird, so keep the `id` that you get.",
        {
            "birds_create": "Add a bird",
            "birds_list": "List your birds",
            "species_retrieve": "List the species",
            "birds_retrieve": "Get a bird",
            "birds_partial_update": "Change a bird",
            "birds_destroy": "Delete a bird and its clips",
        },
    ),
    (
        "Teach a word",
        "Add the word, then two or three recordings of yourself saying it.",
        {
            "words_create": "Add a word",
            "words_list": "List your words",
            "words_references_create": "Record a word",
            "words_references_list": "List a word's recordings",
            "words_references_audio_retrieve": "Play a recording",
            "words_references_retrieve": "Get a recording",
            "words_references_update": "Replace a recording",
            "words_references_partial_update": "Say where in a recording the word is",
            "words_references_destroy": "Delete a recording",
            "words_try_create": "Try a word by saying it",
            "words_retrieve": "Get a word",
            "words_partial_update": "Change how a word is spoken",
            "words_destroy": "Delete a word",
            "presets_list": "List the words that need no recording",
        },
    ),
    (
        "Hear what the bird said",
        "Upload a clip, then get it until its `outcome` is no longer `pending`.",
        {
            "clips_create": "Upload a clip",
            "clips_list": "List clips",
            "clips_retrieve": "Get a clip's outcome",
            "clips_partial_update": "Keep, submit or move a clip",
            "clips_destroy": "Delete a clip",
            "clips_audio_retrieve": "Play a clip",
            "clips_picture_retrieve": "Draw a clip",
            "clips_feedback_create": "Say whether an outcome is right",
            "clips_feedback_destroy": "Take feedback back",
            "clips_batch_create": "Upload many clips",
            "clips_changes_retrieve": "Follow changes to clips",
            "progress_retrieve": "See a bird's progress",
            "progress_events_list": "List first words and words learned",
        },
    ),
    (
        "Enjoy the best moments",
        "A match is one saying of a word.",
        {
            "today_retrieve": "See a day at a glance",
            "matches_list": "List matches",
            "matches_retrieve": "Get a match",
            "matches_partial_update": "Make a match a favourite",
            "matches_audio_retrieve": "Play or download a match",
            "matches_picture_retrieve": "Draw a match",
        },
    ),
    (
        "Correct us",
        "Each answer teaches us your bird's voice, and how it says its words.",
        {
            "questions_list": "Get today's questions",
            "questions_destroy": "Skip a question",
            "clips_answers_create": "Say what you heard",
            "clips_answers_list": "List a clip's answers",
            "clips_answers_destroy": "Undo an answer",
        },
    ),
    (
        "Bring a recording",
        "Announce a long file, send its parts, and read its timeline as it grows.",
        {
            "recordings_create": "Begin an upload",
            "recordings_parts_update": "Send a part",
            "recordings_list": "List recordings",
            "recordings_retrieve": "See a recording's progress",
            "recordings_timeline_list": "See what was said in it",
            "recordings_destroy": "Delete a recording and its clips",
        },
    ),
    (
        "Be told",
        "Follow the household as it happens, or hear of its milestones by push and by mail.",
        {
            "live_retrieve": "Follow live events",
            "account_notifications_retrieve": "Get your notification settings",
            "account_notifications_partial_update": "Choose what you are told",
            "account_push_create": "Get push messages on this device",
            "account_push_list": "List the devices that get them",
            "account_push_destroy": "Stop them on a device",
        },
    ),
    (
        "Have a word spoken",
        "A prompt is a word in a synthetic voice, to play to the bird.",
        {
            "words_prompts_create": "Ask for a prompt",
            "words_prompts_list": "List a word's prompts",
            "words_prompts_retrieve": "Get a prompt",
            "words_prompts_destroy": "Delete a prompt",
            "words_prompts_audio_retrieve": "Play a prompt",
            "voices_list": "List the voices",
        },
    ),
    (
        "Listen all day",
        "A listener is a microphone by the cage. Paths under `listener/` take its own token, which opens no other.",
        {
            "listeners_create": "Add a listener",
            "listener_pair_create": "Pair a device",
            "listener_heartbeat_create": "Send a heartbeat",
            "listener_clips_create": "Upload a listener's clip",
            "listener_cues_audio_retrieve": "Get what a listener must play",
            "listeners_list": "List your listeners",
            "listeners_retrieve": "Get a listener",
            "listeners_partial_update": "Change a listener",
            "listeners_pairing_create": "Pair a listener again",
            "listeners_destroy": "Revoke a listener",
            "listeners_hours_retrieve": "See how long anything listened",
            "playbacks_create": "Say that you are playing audio aloud",
        },
    ),
    (
        "Practise",
        "A listener plays a word in rounds, now or each day.",
        {
            "practice_sessions_create": "Start a session",
            "practice_sessions_list": "List sessions",
            "practice_sessions_retrieve": "Get a session",
            "practice_sessions_stop_create": "Stop a session",
            "practice_schedules_create": "Add a schedule",
            "practice_schedules_list": "List schedules",
            "practice_schedules_retrieve": "Get a schedule",
            "practice_schedules_partial_update": "Change a schedule",
            "practice_schedules_destroy": "Delete a schedule",
            "practice_quiet_hours_retrieve": "Get the quiet hours",
            "practice_quiet_hours_partial_update": "Change the quiet hours",
        },
    ),
    (
        "Share a household",
        "Housemates use the same birds, words and clips.",
        {
            "household_invitations_create": "Invite a housemate",
            "household_invitations_list": "List open invitations",
            "household_invitations_destroy": "Cancel an invitation",
            "household_join_create": "Accept an invitation",
            "household_members_list": "List the members",
            "household_members_partial_update": "Change a member's role",
            "household_members_destroy": "Remove a member, or leave",
        },
    ),
    (
        "Look after your account",
        "Your password and your devices.",
        {
            "account_retrieve": "Get your account",
            "account_devices_list": "List your devices",
            "account_devices_destroy": "Sign a device out",
            "auth_password_change_create": "Change your password",
            "auth_password_forgot_create": "Ask for a reset code",
            "auth_password_reset_create": "Reset your password",
        },
    ),
    (
        "Control your data",
        "`sharing` and `research` stay off until an owner turns them on.",
        {
            "household_retrieve": "Get your household",
            "household_partial_update": "Change your household or its opt-ins",
            "household_create": "Start a household",
            "household_listens_list": "See when staff listened",
            "household_export_retrieve": "Download everything",
            "household_delete_create": "Erase your household for good",
            "account_delete_create": "Delete your account for good",
        },
    ),
]


def arrange(result: dict[str, Any], **_: Any) -> dict[str, Any]:
    """A postprocessing hook. Swagger UI shows sections, paths and methods in the schema's order."""
    places = {name: (title, summary) for title, _intro, summaries in SECTIONS for name, summary in summaries.items()}
    ranks = {name: rank for rank, name in enumerate(places)}

    def rank(operation: dict[str, Any]) -> int:
        return ranks.get(operation["operationId"], len(ranks))

    paths = {}
    for path, methods in sorted(result["paths"].items(), key=lambda item: min(map(rank, item[1].values()))):
        paths[path] = dict(sorted(methods.items(), key=lambda item: rank(item[1])))
        for operation in methods.values():
            if place := places.get(operation["operationId"]):
                operation.update(tags=[place[0]], summary=place[1])
    return result | {
        "tags": [{"name": title, "description": intro} for title, intro, _each in SECTIONS],
        "paths": paths,
    }
