"""The real settings, on a throwaway home and the embedded parts, whatever the shell holds.

With TEST_ON_POSTGRES=1, the database is a PostgreSQL server that is started for the run.
"""

import atexit
import os
import shutil
import tempfile
from pathlib import Path

from buddybird.common.environment import without_installation

_home = tempfile.mkdtemp(prefix="buddybird-tests-")
atexit.register(shutil.rmtree, _home, ignore_errors=True)
# Kept between runs, so that models are compiled and calibrated once.
os.environ.setdefault("BUDDYBIRD_MODELS", str(Path.home() / ".cache" / "buddybird" / "test-models"))
for _name in os.environ.keys() - without_installation().keys() - {"BUDDYBIRD_MODELS", "DJANGO_SETTINGS_MODULE"}:
    del os.environ[_name]
os.environ.update(BUDDYBIRD_HOME=_home, BUDDYBIRD_CLIP_WORKERS="1")  # Each worker loads the models.
os.environ.setdefault("OMP_NUM_THREADS", "1")  # pytest's processes already fill the cores.

# Each of pytest's processes starts its own. A program that a test starts does not.
if os.environ.get("TEST_ON_POSTGRES") and "PYTEST_CURRENT_TEST" not in os.environ:
    from buddybird.ops.drill.servers import Postgres

    Path(_home).chmod(0o711)
    _postgres = Postgres(Path(_home) / "postgres")
    _postgres.command += ["-c", "fsync=off"]
    atexit.register(_postgres.stop)
    _postgres.restart()
    os.environ.update(_postgres.settings)

from buddybird.settings import *  # noqa: E402, F403
from buddybird.settings import DATABASES  # noqa: E402

# The programs that tests start are embedded installations all the same.
if not os.environ.pop("DATABASE_URL", None):
    # A file, not memory, so that threads contend for it as they do in service.
    DATABASES["default"]["TEST"] = {"NAME": str(Path(_home) / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # Or each test's client would first list every static file.
