from buddybird.households.models.accounts import Household, Invitation, Membership, User
from buddybird.households.models.answers import Answer, AnswerUndo, Favourite, Sound
from buddybird.households.models.birds import Bird
from buddybird.households.models.changes import ChangeCounter, DeletedClip
from buddybird.households.models.clips import Clip, KnownVoice, Maybe, Mimic, Outcome
from buddybird.households.models.labels import Feedback, Label, LabelUndo
from buddybird.households.models.learning import LearningEvent, WordState
from buddybird.households.models.recordings import Recording
from buddybird.households.models.tallies import Period, SoundTally, WordTally
from buddybird.households.models.words import AlikeWord, Loan, Reference, Word

__all__ = [
    "AlikeWord",
    "Answer",
    "AnswerUndo",
    "Bird",
    "ChangeCounter",
    "Clip",
    "DeletedClip",
    "Favourite",
    "Feedback",
    "Household",
    "Invitation",
    "KnownVoice",
    "Label",
    "LabelUndo",
    "LearningEvent",
    "Loan",
    "Maybe",
    "Membership",
    "Mimic",
    "Outcome",
    "Period",
    "Recording",
    "Reference",
    "Sound",
    "SoundTally",
    "User",
    "Word",
    "WordState",
    "WordTally",
]
