"""Every setting comes from the environment and has a safe default; see docs/settings.md."""

import json
import re
from datetime import timedelta
from decimal import Decimal
from pathlib import Path
from urllib.parse import urlsplit

import environ
from csp.constants import NONE, SELF
from django.core.exceptions import ImproperlyConfigured

from firmspace.keys import SECRET_PREFIX, stored_keys

env = environ.Env()
PACKAGE_DIR = Path(__file__).resolve().parent

# Data

DATA_DIR = Path(env.str("FIRMSPACE_DATA_DIR", "~/.local/share/firmspace")).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.str("FIRMSPACE_SECRET_KEY", "")
SECRET_KEY_FILE = None if SECRET_KEY else DATA_DIR / "secret.key"
if SECRET_KEY_FILE:
    SECRET_KEY = "".join([SECRET_PREFIX, *stored_keys(SECRET_KEY_FILE)])

if env.str("DATABASE_URL", ""):
    DATABASES = {"default": env.db_url("DATABASE_URL")}
else:
    (DATA_DIR / "firmspace.sqlite3").touch(mode=0o600)
    DATABASES = {
        "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "firmspace.sqlite3"}
    }
if DATABASES["default"]["ENGINE"] == "django.db.backends.sqlite3":
    # A deferred transaction that turns into a writer fails at once instead of waiting its turn.
    DATABASES["default"]["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
if DATABASES["default"]["ENGINE"] == "django.db.backends.postgresql":
    DATABASES["default"]["ENGINE"] = "firmspace.core.postgresql"
DATABASES["default"] |= {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Address

PUBLIC_URL_IS_SET = bool(env.str("FIRMSPACE_URL", ""))  # otherwise `serve` puts its own port in
PUBLIC_URL = env.str("FIRMSPACE_URL", "").rstrip("/") or "http://localhost:8000"
_public = urlsplit(PUBLIC_URL)
if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
    raise ImproperlyConfigured(
        "FIRMSPACE_URL must look like https://crm.example.com, with no path."
    )
_https = _public.scheme == "https"
TRUSTED_PROXY = env.str("FIRMSPACE_TRUSTED_PROXY", "").strip()

DEBUG = False
ALLOWED_HOSTS = [_public.hostname, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [f"{_public.scheme}://{_public.netloc}"]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = _https
# `serve` counts every request as encrypted then, so this only concerns other web servers.
SECURE_SSL_REDIRECT, SECURE_SSL_HOST = _https, _public.netloc
SECURE_REDIRECT_EXEMPT = [r"^healthz$"]  # probes come past the proxy
# Browsers apply it to every port of a name, and localhost is shared with other programs.
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https and _public.hostname != "localhost" else 0
# These ask to force https on all subdomains, which are not ours to decide for.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [SELF],
        "img-src": [SELF, "data:"],
        "object-src": [NONE],
        "base-uri": [NONE],
        "form-action": [SELF],
        "frame-ancestors": [NONE],
    }
}

# Calls to other systems

ALLOWED_TARGETS = env.str("FIRMSPACE_ALLOWED_TARGETS", "").lower().replace(",", " ").split()
CA_BUNDLE = env.str("FIRMSPACE_CA_BUNDLE", "")
ENCRYPTION_KEYS = env.str("FIRMSPACE_ENCRYPTION_KEYS", "").replace(",", " ").split()
if not all(re.fullmatch(r"[\w+/-]{43}=", key, re.ASCII) for key in ENCRYPTION_KEYS):
    raise ImproperlyConfigured("Each of FIRMSPACE_ENCRYPTION_KEYS must be 32 bytes in base64.")
ENCRYPTION_KEY_FILE = DATA_DIR / "encryption.key"

# Signing in for mail

MICROSOFT_CLIENT_ID = env.str("FIRMSPACE_MICROSOFT_CLIENT_ID", "").strip()
MICROSOFT_CLIENT_SECRET = env.str("FIRMSPACE_MICROSOFT_CLIENT_SECRET", "").strip()
MICROSOFT_AUTHORITY = (
    env.str("FIRMSPACE_MICROSOFT_AUTHORITY", "").strip().rstrip("/")
    or "https://login.microsoftonline.com/common"
)
if not re.fullmatch(
    r"(https://[\w.-]+|http://(localhost|127\.0\.0\.1))(:\d{1,5})?(/[\w.-]+)*", MICROSOFT_AUTHORITY
):
    raise ImproperlyConfigured(
        "FIRMSPACE_MICROSOFT_AUTHORITY must look like https://login.microsoftonline.com/TENANT-ID."
    )
GOOGLE_CLIENT_ID = env.str("FIRMSPACE_GOOGLE_CLIENT_ID", "").strip()
GOOGLE_CLIENT_SECRET = env.str("FIRMSPACE_GOOGLE_CLIENT_SECRET", "").strip()

# AI

AI_BASE_URL = env.str("FIRMSPACE_AI_BASE_URL", "").strip().rstrip("/")
if AI_BASE_URL and not re.fullmatch(
    r"https?://([\w.-]+|\[[\da-fA-F:]+\])(:\d{1,5})?(/[^\s?#]*)?", AI_BASE_URL
):
    raise ImproperlyConfigured("FIRMSPACE_AI_BASE_URL must look like http://localhost:8080/v1.")
AI_KEY = env.str("FIRMSPACE_AI_KEY", "").strip()
AI_MODEL = env.str("FIRMSPACE_AI_MODEL", "").strip()
_prices = env.str("FIRMSPACE_AI_PRICES", "").replace(" ", "")
if _prices and not re.fullmatch(r"\d{1,6}(\.\d+)?/\d{1,6}(\.\d+)?", _prices):
    raise ImproperlyConfigured("FIRMSPACE_AI_PRICES must look like 0.15/0.60.")
AI_PRICES = [Decimal(price) for price in _prices.split("/") if price]  # a million tokens in, out
try:
    AI_EXTRA_BODY = json.loads(env.str("FIRMSPACE_AI_EXTRA_BODY", "").strip() or "{}")
except ValueError:
    AI_EXTRA_BODY = None
if not isinstance(AI_EXTRA_BODY, dict):
    raise ImproperlyConfigured(
        'FIRMSPACE_AI_EXTRA_BODY must look like {"reasoning_effort": "none"}.'
    )
if _taken := sorted(AI_EXTRA_BODY.keys() & {"model", "messages", "tools", "stream"}):
    raise ImproperlyConfigured(f"FIRMSPACE_AI_EXTRA_BODY must not set {', '.join(_taken)}.")

# Application

INSTALLED_APPS = [
    "firmspace.site",
    "rules",
    "journal",
    "firmspace.assistant",
    "firmspace.billing",
    "firmspace.intake",
    "firmspace.connectors",
    "firmspace.mail",
    "firmspace.webhooks",
    "firmspace.crm",
    "firmspace.events",
    "firmspace.outbound",
    "firmspace.companies",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "axes",
    "django.forms",
    "django_htmx",
    "ninja",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "firmspace.core.tracing.TraceMiddleware",
    "firmspace.core.turns.PeopleFirstMiddleware",
    "csp.middleware.CSPMiddleware",
    "firmspace.monitoring.probes.HealthMiddleware",
    "firmspace.api.errors.ErrorShapeMiddleware",
    "firmspace.web.waiting.WaitingMiddleware",
    "firmspace.web.resubmission.OncePerFormMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "firmspace.web.access.MembershipMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
ROOT_URLCONF = "firmspace.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        # Inside the package once installed, beside it in a checkout.
        "DIRS": [PACKAGE_DIR / "templates", PACKAGE_DIR.parent / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"  # widgets may live in templates/ too
STATIC_URL = "/static/"
STATICFILES_DIRS = [PACKAGE_DIR / "static"]
WHITENOISE_USE_FINDERS = True  # no collectstatic step

# People

AUTH_USER_MODEL = "companies.User"
LOGIN_URL = LOGOUT_REDIRECT_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_validation = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validation}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_validation}.CommonPasswordValidator"},
    {"NAME": f"{_validation}.NumericPasswordValidator"},
    {
        "NAME": f"{_validation}.UserAttributeSimilarityValidator",
        "OPTIONS": {"user_attributes": ["email", "name"]},
    },
]
PASSWORD_RESET_TIMEOUT = 24 * 60 * 60

# A lock holds one account at one address, never all who share a proxy, and it ends by itself.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_USERNAME_CALLABLE = "firmspace.people.passwords.attempted_address"
AXES_LOCKOUT_TEMPLATE = "people/locked_out.html"
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "next"]  # `next` may be an invitation
AXES_DISABLE_ACCESS_LOG = True
AXES_ENABLE_ADMIN = AXES_VERBOSE = False

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("de", "Deutsch")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
FORMAT_MODULE_PATH = "firmspace.site.formats"
TIME_ZONE = "UTC"

# System mail

EMAIL_HOST = EMAIL_HOST_USER = ""
EMAIL_TIMEOUT = 15
if env.str("FIRMSPACE_EMAIL_URL", ""):
    _mail = env.email_url("FIRMSPACE_EMAIL_URL")
    # The other backends would write the links that set passwords to a log, or drop them.
    if ".smtp." not in _mail["EMAIL_BACKEND"] or not _mail["EMAIL_HOST"]:
        raise ImproperlyConfigured("FIRMSPACE_EMAIL_URL must be like smtp+tls://user:pw@host:587.")
    vars().update(_mail)
DEFAULT_FROM_EMAIL = env.str("FIRMSPACE_EMAIL_FROM", "") or "Firmspace <{}>".format(
    EMAIL_HOST_USER if "@" in (EMAIL_HOST_USER or "") else f"firmspace@{_public.hostname}"
)
# Jobs

OUTBOUND = env.str("FIRMSPACE_OUTBOUND", "on").strip().lower() in ("on", "")
LEASE_SECONDS = env.float("FIRMSPACE_LEASE_SECONDS", 300)
HISTORY_DAYS = env.int("FIRMSPACE_HISTORY_DAYS", 90)
if not 7 <= HISTORY_DAYS <= 36500:
    raise ImproperlyConfigured("FIRMSPACE_HISTORY_DAYS must be between 7 and 36500.")

REDIS_URL = env.str("REDIS_URL", "")
RQ_QUEUES = {name: {"URL": REDIS_URL} for name in ("local", "outside")}
RQ = {"WORKER_CLASS": "firmspace.runtime.workers.worker.Worker"}
RQ_SHOW_ADMIN_LINK = False
if REDIS_URL:
    INSTALLED_APPS.append("django_rq")
    MIDDLEWARE.append("firmspace.runtime.workers.dashboard.DashboardMiddleware")
    MIGRATION_MODULES = {"django_rq": None}  # the schema must not depend on who has Redis

# Monitoring

METRICS_TOKEN = env.str("FIRMSPACE_METRICS_TOKEN", "").strip()
_log_format = env.str("FIRMSPACE_LOG_FORMAT", "").strip().lower() or "json"
if _log_format not in ("json", "plain"):
    raise ImproperlyConfigured("FIRMSPACE_LOG_FORMAT must be json or plain.")
_log_level = env.str("FIRMSPACE_LOG_LEVEL", "").strip().upper() or "WARNING"
if _log_level not in ("INFO", "WARNING", "ERROR"):
    raise ImproperlyConfigured("FIRMSPACE_LOG_LEVEL must be info, warning or error.")

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "json": {"()": "firmspace.monitoring.logs.JsonFormatter"},
        "plain": {"()": "firmspace.monitoring.logs.PlainFormatter"},
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": _log_format}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "pypdf": {"level": "CRITICAL"},  # it would quote from customers' damaged files
        "firmspace": {"level": _log_level},
        "rules": {"level": _log_level},
    },
}
