"""The product's settings, pointed away from anyone's real data."""

import atexit
import os
import re
import shutil
import tempfile

os.environ["HEDGELAB_HOME"] = tempfile.mkdtemp(prefix="hedgelab-tests-")
atexit.register(shutil.rmtree, os.environ["HEDGELAB_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("HEDGELAB_TEST_DATABASE_URL", "")
os.environ["CELERY_BROKER_URL"] = os.environ.get("HEDGELAB_TEST_BROKER_URL", "")
if worker := os.environ.get("PYTEST_XDIST_WORKER"):
    os.environ["OMP_NUM_THREADS"] = "1"  # Each has a core of its own, and on Redis a database.
    os.environ["CELERY_BROKER_URL"] = re.sub(r"/\d+$", f"/{worker.removeprefix('gw')}", os.environ["CELERY_BROKER_URL"])
os.environ["HEDGELAB_MODEL"] = "HuggingFaceTB/SmolLM2-135M-Instruct"
for name in ("HEDGELAB_URL", "HEDGELAB_JUDGE"):
    os.environ.pop(name, None)

from config.settings import *  # noqa: E402, F403
from config.settings import DATABASES, HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, as in use: an in-memory database locks differently when threads race.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
