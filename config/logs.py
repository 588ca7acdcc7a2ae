"""A log names the paths of failed requests, and some paths are keys."""

import logging
import re

SECRET_PATH = re.compile(r"(/(?:participate|sign-in)/)[^/\s]+")


class WithoutSecrets(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return SECRET_PATH.sub(r"\1…", super().format(record))
