"""Providers' keys, encrypted under the site's secret."""

import re
from base64 import urlsafe_b64encode

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac

from apps.errors import UserError


def _cipher() -> Fernet:
    return Fernet(urlsafe_b64encode(salted_hmac("provider keys", "", algorithm="sha256").digest()))


def encrypt(key: str) -> str:
    if not re.fullmatch(r"[!-~]{0,2000}", key := key.strip()):
        raise UserError("An API key has no spaces or accented letters. Paste the key alone.")
    return _cipher().encrypt(key.encode()).decode() if key else ""


def decrypt(encrypted: str) -> str:
    try:
        return _cipher().decrypt(encrypted).decode() if encrypted else ""
    except InvalidToken as error:
        raise UserError("The API key was stored under another HEDGELAB_SECRET_KEY. Enter it again.") from error
