"""A model's files, from the operator's folder or from the Hugging Face hub."""

import hashlib
import logging
import os
import time
from pathlib import Path

from buddybird.common.home import models_dir
from buddybird.encoders.presets import PRESETS, SHIPPED

logger = logging.getLogger(__name__)

RETRY_SECONDS = (1, 4)
FOLDER_REVISION = "sha256-"
WEIGHT_FILES = ("model.safetensors", "pytorch_model.bin")
SHIPPED_FOLDER = Path(__file__).with_name("shipped")


class ModelError(Exception):
    """A model cannot be had. The message is for people."""


class ModelRefused(ModelError):
    """The hub answered 401, 403 or 404: asking again at once will not help."""

    def __init__(self, repository: str, file: str, status: int) -> None:
        advice = "" if status == 404 else " If it is private or gated, set HF_TOKEN to a valid token that may read it."
        super().__init__(f"The model hub refuses {file} of {repository} ({status}).{advice} {_way_around(repository)}")
        self.status = status


class ModelUnreachable(ModelError):
    """A fault that may pass."""


def _way_around(repository: str) -> str:
    name = next((name for name, preset in PRESETS.items() if preset.repository == repository), None)
    by_hand = f"Copy its files into $BUDDYBIRD_WEIGHTS/{name} to do without the hub, or choose" if name else "Or choose"
    return f"{by_hand} another model: the encoder {SHIPPED} needs no download."


def local_folder(name: str) -> Path | None:
    """`$BUDDYBIRD_WEIGHTS/NAME`, where it exists."""
    root = os.environ.get("BUDDYBIRD_WEIGHTS")
    folder = Path(root).expanduser() / name if root else None
    return folder if folder and folder.is_dir() else None


def current_revision(name: str) -> str:
    """What a new version pins: the folder's digest, or a commit on the hub."""
    if folders := _folders(name):
        return folder_revision(folders[0])
    preset = PRESETS[name]
    return preset.revision or hub_file(preset.repository, "config.json", "main").parent.name


def model_folder(name: str, revision: str) -> Path:
    """A folder that transformers can load, holding exactly that revision."""
    if revision.startswith(FOLDER_REVISION):
        return pinned_folder(name, revision)
    repository = PRESETS[name].repository
    folder = hub_file(repository, "config.json", revision).parent
    _exists(repository, "preprocessor_config.json", revision)
    if not any(_exists(repository, file, revision) for file in WEIGHT_FILES):
        raise ModelError(f"{repository} holds neither {' nor '.join(WEIGHT_FILES)}.")
    return folder


def discard_damaged(folder: Path) -> None:
    """Has the next `model_folder` download those weights again that differ from the digest which the hub gave."""
    for link in (folder / file for file in WEIGHT_FILES if (folder / file).is_symlink()):
        # The hub's cache names a large file after its SHA-256.
        if len((blob := link.resolve()).name) == 64 and file_digest(blob).hex() != blob.name:
            logger.error("%s is damaged, and is downloaded again.", link)
            link.unlink()
            blob.unlink()


def pinned_folder(name: str, revision: str) -> Path:
    known = [*_folders(name), *[tuned_folder(revision)] * (name == SHIPPED)]
    folder = next((folder for folder in known if folder_revision(folder) == revision), None)
    if not folder and name == SHIPPED:
        raise ModelError(f"{SHIPPED_FOLDER} is damaged, or this version was made from other weights than those in it.")
    if not folder:
        raise ModelError(f"This version was made from other files than those in $BUDDYBIRD_WEIGHTS/{name}.")
    return folder


def tuned_folder(revision: str) -> Path:
    return models_dir() / "tuned" / revision


def folder_revision(folder: Path) -> str:
    digest = hashlib.sha256()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts):
            digest.update(file_digest(path))
    return FOLDER_REVISION + digest.hexdigest()[:24]


def file_digest(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


def _folders(name: str) -> list[Path]:
    return [folder for folder in (local_folder(name), SHIPPED_FOLDER if name == SHIPPED else None) if folder]


def hub_file(repository: str, file: str, revision: str) -> Path:
    """Downloads with a progress bar. A file cached for a commit needs no network."""
    try:
        return _download(repository, file, revision, token=None)
    except ModelRefused as refusal:
        if refusal.status == 404:
            raise
        # The hub turns away an expired token even where it asks for none.
        return _download(repository, file, revision, token=False)


def _download(repository: str, file: str, revision: str, token: bool | None) -> Path:
    from huggingface_hub import hf_hub_download

    pauses = iter(RETRY_SECONDS)
    while True:
        try:
            return Path(hf_hub_download(repository, file, revision=revision, token=token))
        except Exception as error:  # The hub's client lets through the errors of three libraries.
            if status := _refusal(error):
                raise ModelRefused(repository, file, status) from error
            if (pause := next(pauses, None)) is None:
                cause = error.__cause__ or error
                raise ModelUnreachable(
                    f"{repository} could not be downloaded ({cause}). Check the network and start again. "
                    + _way_around(repository)
                ) from error
            time.sleep(pause)


def _exists(repository: str, file: str, revision: str) -> bool:
    from huggingface_hub import try_to_load_from_cache

    if (cached := try_to_load_from_cache(repository, file, revision=revision)) is not None:
        return isinstance(cached, str)
    try:
        hub_file(repository, file, revision)
    except ModelRefused as refusal:
        if refusal.status == 404:
            return False
        # The hub has just given this model's configuration, so something on the way is at fault.
        raise ModelUnreachable(
            f"{file} of {repository} was refused ({refusal.status}). The hub keeps large files on other hosts: "
            "check that no proxy or firewall blocks them, and start again."
        ) from refusal
    return True


def _refusal(error: BaseException | None) -> int | None:
    """A 403 arrives as the cause of a LocalEntryNotFoundError."""
    while error:
        status = getattr(getattr(error, "response", None), "status_code", None)
        if status in (401, 403, 404):
            return int(status)
        error = error.__cause__
    return None
