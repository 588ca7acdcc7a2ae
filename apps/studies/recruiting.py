"""What each recruiting platform sends, and how people get back to it."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

from apps.studies.models import Platform, Study

PARAMETERS = {
    Platform.PROLIFIC: "PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}",
    Platform.SONA: "id=%SURVEY_CODE%",
}
# Prolific's, ours, CloudResearch Connect's and MTurk's.
ID_NAMES = ("prolific_pid", "id", "participantid", "workerid")
SUBMISSION_NAMES = ("session_id", "assignmentid")
PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete"
ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,99}")


class Exit(NamedTuple):
    code: str = ""
    url: str = ""


def id_in(query: Mapping[str, object], names: tuple[str, ...] = ID_NAMES) -> str:
    """Empty if there is none, or if the platform's placeholder was left in the link."""
    given = {name.lower(): str(query[name]).strip() for name in query}
    return next((given[name] for name in names if ID.fullmatch(given.get(name, ""))), "")


def link_with_parameters(study: Study, link: str) -> str:
    return f"{link}?{PARAMETERS[Platform(study.platform)]}" if study.platform in PARAMETERS else link


def exit_for(study: Study, outcome: str, own_code: str = "", recruiter_id: str = "") -> Exit:
    """`outcome` is one of OUTCOME_CODES. Only someone who reached the end has a code of their own."""
    if study.platform == Platform.PROLIFIC:
        return Exit(code := study.recruiting[outcome], f"{PROLIFIC_RETURN}?{urlencode({'cc': code})}")
    if study.platform == Platform.SONA and own_code and recruiter_id:
        address = urlsplit(study.recruiting["credit_url"])
        query = dict(parse_qsl(address.query)) | {"survey_code": recruiter_id}
        return Exit(own_code, address._replace(query=urlencode(query)).geturl())
    return Exit(own_code, study.recruiting.get("return_url", "") if own_code else "")
