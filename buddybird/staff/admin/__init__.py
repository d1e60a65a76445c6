from buddybird.staff.admin import clips, households, listens, words  # noqa: F401
