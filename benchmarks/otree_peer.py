"""oTree in production mode, with one page that asks what our reading trial asks."""

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.crowd import ANSWER, fetch
from benchmarks.peers import install, serving
from benchmarks.postgres import free_port

PACKAGES = ("otree==6.0.15", "psycopg2-binary")
ROUNDS = 20
FILES = {
    "settings.py": """
SESSION_CONFIGS = [dict(name="rate", app_sequence=["rate"], num_demo_participants=1)]
SESSION_CONFIG_DEFAULTS = dict(real_world_currency_per_point=1, participation_fee=0)
LANGUAGE_CODE, REAL_WORLD_CURRENCY_CODE, USE_POINTS = "en", "USD", False
ADMIN_USERNAME, ADMIN_PASSWORD, SECRET_KEY = "admin", "benchmark", "benchmark"
""",
    "rate/__init__.py": f"""
from otree.api import *

class C(BaseConstants):
    NAME_IN_URL, PLAYERS_PER_GROUP, NUM_ROUNDS = "rate", None, {ROUNDS}

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    pass

class Player(BasePlayer):
    perceived = models.IntegerField(min=0, max=100)
    milliseconds = models.IntegerField()

class Rate(Page):
    form_model, form_fields = "player", ["perceived", "milliseconds"]

page_sequence = [Rate]
""",
    "rate/Rate.html": "{{ block title }}Rate{{ endblock }}{{ block content }}"
    f'<p>{ANSWER}</p><input type="range" name="perceived"><input type="hidden" name="milliseconds">'
    "{{ next_button }}{{ endblock }}",
    "_static/.keep": "",
}


@contextmanager
def otree(folder: Path, database: str) -> Iterator[tuple[str, int]]:
    """Its address and its process."""
    programs = install(folder / "venv", *PACKAGES)
    for name, text in FILES.items():
        (file := folder / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    env = {"DATABASE_URL": database.replace("postgres:", "postgresql:")}
    env |= {"OTREE_PRODUCTION": "1", "OTREE_AUTH_LEVEL": "STUDY", "OTREE_REST_KEY": "benchmark"}
    program, address, quiet = programs / "otree", f"127.0.0.1:{free_port()}", subprocess.DEVNULL
    subprocess.run([program, "resetdb", "--noinput"], cwd=folder / "project", env=env, check=True, stdout=quiet)
    with serving([program, "prodserver", address], folder / "project", env, f"http://{address}/login") as process:
        yield f"http://{address}", process


def first_pages(url: str, count: int) -> list[str]:
    """Of so many new participants."""
    body = json.dumps({"session_config_name": "rate", "num_participants": count}).encode()
    request = Request(f"{url}/api/sessions", body, {"otree-rest-key": "benchmark"})
    with build_opener(ProxyHandler({})).open(request) as response:
        link = json.load(response)["session_wide_url"]
    return [fetch(link)[0] for _ in range(count)]


def take_part(page: str) -> None:
    """A trial is the POST, and the GET that it redirects to."""
    for _ in range(ROUNDS):
        page = fetch(page, {"perceived": 70, "milliseconds": 900})[0]
