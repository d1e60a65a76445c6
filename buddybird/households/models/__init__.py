from buddybird.households.models.accounts import Household, Invitation, Membership, User
from buddybird.households.models.birds import Bird
from buddybird.households.models.changes import ChangeCounter, DeletedClip
from buddybird.households.models.clips import Clip, KnownVoice, Maybe, Mimic, Outcome
from buddybird.households.models.labels import Feedback, Label, LabelUndo
from buddybird.households.models.recordings import Recording
from buddybird.households.models.tallies import Period, SoundTally, WordTally
from buddybird.households.models.words import Loan, Reference, Word

__all__ = [
    "Bird",
    "ChangeCounter",
    "Clip",
    "DeletedClip",
    "Feedback",
    "Household",
    "Invitation",
    "KnownVoice",
    "Label",
    "LabelUndo",
    "Loan",
    "Maybe",
    "Membership",
    "Mimic",
    "Outcome",
    "Period",
    "Recording",
    "Reference",
    "SoundTally",
    "User",
    "Word",
    "WordTally",
]
