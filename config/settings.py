"""All settings, read from the environment. docs/operating.md lists the variables."""

import re
import secrets
from datetime import timedelta
from importlib.metadata import distribution
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.core.exceptions import ImproperlyConfigured
from django.utils.csp import CSP
from filelock import FileLock
from platformdirs import user_data_path

env = environ.Env()

HOME = Path(env.str("HEDGELAB_HOME", "") or user_data_path("hedgelab")).expanduser().resolve()
HOME.mkdir(mode=0o700, parents=True, exist_ok=True)

# A wheel carries templates/, static/ and docs/ inside this package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package if (_package / "templates").is_dir() else _package.parent
MANUAL = _assets / "docs"


def _checked(name: str, pattern: str, shape: str, default: str = "") -> str:
    """The message never repeats the value, which may hold a password."""
    if (value := str(env.str(name, "")).strip()) and not re.fullmatch(pattern, value):
        raise ImproperlyConfigured(f"{name} must be {shape}.")
    return value or default


def _stored_secret() -> str:
    path = HOME / "secret-key"
    with FileLock(HOME / "secret-key.lock"):
        path.touch(mode=0o600)
        if not path.read_text():
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


_secret = _checked("HEDGELAB_SECRET_KEY", ".{50,}", "at least 50 characters, such as from `openssl rand -hex 32`")
SECRET_KEY = _secret or _stored_secret()
DEBUG = False

_address = r"https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d{1,5})?/?"
PUBLIC_URL = _checked("HEDGELAB_URL", _address, "like https://hedgelab.example.org, with no path").rstrip("/")
_public = urlsplit(PUBLIC_URL)
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [_public.hostname])]
CSRF_TRUSTED_ORIGINS = [PUBLIC_URL] if PUBLIC_URL else []
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _public.scheme == "https"
if SECURE_SSL_REDIRECT:
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_REDIRECT_EXEMPT = ["^healthz$"]
    SECURE_SSL_HOST = _public.netloc
    # Browsers' preload lists want a year, so nothing here outlasts a month.
    SECURE_HSTS_SECONDS, SECURE_HSTS_INCLUDE_SUBDOMAINS, SECURE_HSTS_PRELOAD = 30 * 24 * 3600, True, True
# Browsers share cookies between ports, so Django's default names would clash with other local sites.
SESSION_COOKIE_NAME = "hedgelab_session"

DEFAULT_MODEL = env.str("HEDGELAB_MODEL", "HuggingFaceTB/SmolLM2-360M-Instruct")
JUDGE_MODEL = env.str("HEDGELAB_JUDGE", "cross-encoder/nli-deberta-v3-xsmall")
ENCODER = env.str("HEDGELAB_ENCODER", "sentence-transformers/all-MiniLM-L6-v2")
MULTILINGUAL_ENCODER = env.str(
    "HEDGELAB_MULTILINGUAL_ENCODER", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
)
DEVICE = _checked("HEDGELAB_DEVICE", r"(?:cpu|cuda|mps|xpu)(?::\d+)?", "a torch device, such as cpu, cuda:1 or mps")
DTYPE = _checked("HEDGELAB_DTYPE", "float32|b?float16|auto", "float32, bfloat16, float16 or auto")

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME / "hedgelab.sqlite3"}
_server = r"postgres(?:ql)?://(?:[^@/?#]*@)?(?:[^:@/?#]*|\[[0-9a-f:]+\])(?::\d{1,5})?/[^/?#]+(?:\?.*)?"
if _checked("DATABASE_URL", _server, "like postgres://user:password@host/name, or unset for the embedded database"):
    _database = env.db()
    # A server that has gone silent must not hang a page or a job.
    _database["OPTIONS"] = {"connect_timeout": 5, "keepalives_idle": 10, "tcp_user_timeout": 20_000} | _database.get(
        "OPTIONS", {}
    )
    if SECURE_SSL_REDIRECT and not _secret:
        raise ImproperlyConfigured("A server needs HEDGELAB_SECRET_KEY, the same for all of its processes.")
else:
    # Immediate transactions queue for the write lock instead of failing when a read turns into a write.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL;",
    }
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 60, "CONN_HEALTH_CHECKS": True}}

CELERY_BROKER_URL = _checked(
    "CELERY_BROKER_URL", "rediss?://.+|filesystem://.*", "like redis://host:6379/0, or unset", "filesystem://localhost"
)
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, object]
if CELERY_BROKER_URL.startswith("filesystem:"):
    _broker = HOME / "broker"
    (_broker / "messages").mkdir(parents=True, exist_ok=True)
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(_broker / "messages"),
        "data_folder_out": str(_broker / "messages"),
        "control_folder": str(_broker / "control"),
        "polling_interval": 0.25,
    }
else:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "socket_timeout": 5, "max_retries": 0}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "default"
CELERY_TASK_IGNORE_RESULT = True
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE = {"sweep": {"task": "hedgelab.sweep", "schedule": 3, "options": {"expires": 30}}}

INSTALLED_APPS = [
    "apps.projects",
    "apps.questions",
    "apps.trials",
    "apps.endpoints",
    "apps.phrases",
    "apps.prompts",
    "apps.runs",
    "apps.studies",
    "apps.participants",
    "apps.annotation",
    "apps.training",
    "apps.reports",
    "apps.asking",
    "apps.ops",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "apps.ops.faults.size_limit",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "config.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["apps.projects.formatting", "django.contrib.humanize.templatetags.humanize"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "apps.ops.faults.disk",
            ],
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static", ("plotly", str(distribution("plotly").locate_file("plotly/package_data")))]
WHITENOISE_USE_FINDERS = True

SECURE_CSP = {
    "default-src": [CSP.SELF],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "style-src": [CSP.SELF],
}

AUTH_USER_MODEL = "projects.User"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "home"
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_TEMPLATE = "projects/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
AXES_RESET_ON_SUCCESS = True

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["apps.api.auth.TokenAuthentication"],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "EXCEPTION_HANDLER": "apps.api.auth.handle_exception",
    "DEFAULT_SCHEMA_CLASS": "drf_spectacular.openapi.AutoSchema",
    "DEFAULT_THROTTLE_CLASSES": ["apps.api.auth.Throttle"],
    "DEFAULT_THROTTLE_RATES": {"member": _checked("HEDGELAB_API_RATE", "[1-9][0-9]{0,6}", "a number", "600") + "/min"},
    "URL_FORMAT_OVERRIDE": None,
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Hedgelab",
    "VERSION": "1",
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "COMPONENT_SPLIT_REQUEST": True,
    "SORT_OPERATIONS": False,
    "POSTPROCESSING_HOOKS": [],
}

TIME_ZONE = "UTC"
USE_I18N = False

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"class": "config.logs.WithoutSecrets", "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "huggingface_hub": {"level": "ERROR"}},
}
