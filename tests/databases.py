"""Migrating from nothing takes seconds, so SQLite databases start as copies of one that was.

It is kept until a migration changes. The first starts in tests/serving and tests/integration still run them all.
"""

import hashlib
import os
import shutil
import sqlite3
from contextlib import closing
from inspect import getsourcefile
from pathlib import Path

import pytest
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from buddybird.common.home import models_dir


@pytest.fixture(scope="session")
def migrated_file():
    migrations = MigrationLoader(None).disk_migrations
    sources = (Path(getsourcefile(type(migrations[key]))).read_text() for key in sorted(migrations))
    digest = hashlib.sha256(repr([sorted(migrations), *sources]).encode()).hexdigest()
    return models_dir() / "test-databases" / f"{digest[:24]}.sqlite3"


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings, migrated_file):
    if reused := connection.vendor == "sqlite" and migrated_file.exists():
        shutil.copyfile(migrated_file, connection.settings_dict["TEST"]["NAME"])
    return reused


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup, migrated_file):
    name = connection.settings_dict["NAME"]
    # Where no test asks for a database, none was made.
    if (
        connection.vendor == "sqlite"
        and name == connection.settings_dict["TEST"]["NAME"]
        and not migrated_file.exists()
    ):
        migrated_file.parent.mkdir(parents=True, exist_ok=True)
        draft = migrated_file.with_suffix(f".{os.getpid()}")
        with closing(sqlite3.connect(name)) as source, closing(sqlite3.connect(draft)) as target:
            source.backup(target)
        draft.replace(migrated_file)


@pytest.fixture(scope="session")
def migrated_home(django_db_setup, migrated_file):
    """Call it on a new home's path, to spare that home its migrations."""

    def make(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if migrated_file.exists():
            shutil.copyfile(migrated_file, home / "buddybird.sqlite3")
        return home

    return make
