"""A costly set-up that tests start from runs once in each process. Later tests get copies of its rows and files."""

import copy
import shutil
from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.models import FileField


def _rows(model):
    """As the database holds them, so that no `save`, default or signal has a say."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT * FROM {connection.ops.quote_name(model._meta.db_table)}")
        return [column[0] for column in cursor.description], cursor.fetchall()


def _copy(source, target):
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


class Replay:
    """What `set_up` added. It may only add, and its rows may point only at each other."""

    def __init__(self, set_up, folder):
        models = [model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy]
        before = {model: _rows(model) for model in models}
        self.value, self.folder = copy.deepcopy(set_up()), folder
        self.tables = {model: rows for model in models if (rows := _rows(model)) != before[model]}
        self.is_whole = not any(before[model][1] for model in self.tables)
        for model in self.tables:
            for field in (field for field in model._meta.fields if isinstance(field, FileField)):
                for name in filter(None, model._base_manager.values_list(field.name, flat=True)):
                    _copy(default_storage.path(name), folder / name)

    def fits(self):
        """Beside other rows of its tables, the set-up might have done something else."""
        return self.is_whole and not any(model._base_manager.exists() for model in self.tables)

    def play(self):
        with transaction.atomic(), connection.cursor() as cursor:
            for model, (columns, rows) in self.tables.items():
                table, *names = map(connection.ops.quote_name, [model._meta.db_table, *columns])
                values = ", ".join(["%s"] * len(names))
                cursor.executemany(f"INSERT INTO {table} ({', '.join(names)}) VALUES ({values})", rows)
        for path in filter(Path.is_file, self.folder.rglob("*")):
            _copy(path, default_storage.path(path.relative_to(self.folder)))
        return copy.deepcopy(self.value)


@pytest.fixture(scope="session")
def replayed(tmp_path_factory):
    """`replayed(key, set_up)` gives what `set_up()` gives. The key names all that it depends on."""
    known = {}

    def run(key, set_up):
        if key in known and known[key].is_whole:
            return known[key].play() if known[key].fits() else set_up()
        known[key] = Replay(set_up, tmp_path_factory.mktemp("replay"))
        return copy.deepcopy(known[key].value)

    return run
