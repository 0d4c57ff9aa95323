"""Django's settings. What an operator may change comes from the environment: see `docs/configuration.md`."""

from pathlib import Path

import django_stubs_ext
from django.core.exceptions import ImproperlyConfigured

from chatapp.core import limits
from chatapp.settings import environment, languages, telemetry, uploads
from chatapp.settings.console import UNFOLD as UNFOLD

django_stubs_ext.monkeypatch()

DATA_DIR = environment.data_dir()
SECRET_KEY = environment.secret_key(DATA_DIR)
SECRET_KEY_FALLBACKS = environment.text("CHATAPP_OTHER_SECRET_KEYS").split()
SECRET_KEY_IS_GENERATED = not environment.text("CHATAPP_SECRET_KEY")
DATABASES = {"default": environment.database(DATA_DIR)}
REDIS_URL = environment.redis_url()
WORKER_RUNS = environment.number("CHATAPP_WORKER_RUNS") or 500
STOP_GRACE_SECONDS = environment.number("CHATAPP_STOP_GRACE", least=0)
DEBUG = False

_endpoint = environment.url("CHATAPP_MODEL_BASE_URL", "https", "http")
MODEL_BASE_URL = _endpoint.geturl().rstrip("/") if _endpoint else ""
MODEL_NAME = environment.text("CHATAPP_MODEL")
MODEL_API_KEY = environment.text("CHATAPP_MODEL_API_KEY")
MODEL_CONTEXT_TOKENS = environment.number("CHATAPP_MODEL_CONTEXT")
MODEL_SEES = environment.flag("CHATAPP_MODEL_IMAGES")
MODEL_SILENCE_SECONDS = environment.number("CHATAPP_MODEL_TIMEOUT") or 120
LOCAL_MODEL = environment.text("CHATAPP_LOCAL_MODEL")
MODEL_TITLES = not environment.flag("CHATAPP_PLAIN_TITLES")
TOOL_MODULES = environment.text("CHATAPP_TOOL_MODULES").replace(",", " ").split()
if bool(MODEL_BASE_URL) != bool(MODEL_NAME):
    raise ImproperlyConfigured("CHATAPP_MODEL_BASE_URL and CHATAPP_MODEL go together: set both, or neither.")

_embeddings = environment.url("CHATAPP_EMBEDDING_BASE_URL", "https", "http")
EMBEDDING_BASE_URL = _embeddings.geturl().rstrip("/") if _embeddings else ""
EMBEDDING_MODEL = environment.text("CHATAPP_EMBEDDING_MODEL")
EMBEDDING_API_KEY = environment.text("CHATAPP_EMBEDDING_API_KEY")
EMBEDDING_THRESHOLD = environment.number("CHATAPP_EMBEDDING_THRESHOLD")
VECTOR_CACHE_BYTES = (environment.number("CHATAPP_VECTOR_CACHE_MB") or 256) * 2**20
for _variable in limits.VARIABLES:
    environment.number(_variable)  # Refuses a bad value. `limits` reads a good one.
if EMBEDDING_BASE_URL and not EMBEDDING_MODEL:
    raise ImproperlyConfigured("CHATAPP_EMBEDDING_BASE_URL needs a model's name in CHATAPP_EMBEDDING_MODEL.")
if (EMBEDDING_THRESHOLD or 0) > 100:
    raise ImproperlyConfigured("CHATAPP_EMBEDDING_THRESHOLD is in percent, from 1 to 100.")

_public = environment.url("CHATAPP_PUBLIC_URL", "https", "http")
PUBLIC_URL = f"{_public.scheme}://{_public.netloc.lower()}" if _public else ""
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if _public and _public.hostname:
    ALLOWED_HOSTS.append(f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https:"):
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = True
    SECURE_SSL_HOST = PUBLIC_URL.removeprefix("https://")
    # A token has been sent by then, and programs on this machine or network use the API without the proxy.
    SECURE_REDIRECT_EXEMPT = ["^api/v1/"]
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    # HSTS for subdomains, and preloading, would bind hosts that are not ours, and cannot be taken back.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]
TRUSTED_PROXIES = environment.networks("CHATAPP_TRUSTED_PROXIES")

MAIL_SERVER = environment.mail_server()
DEFAULT_FROM_EMAIL = environment.mail_sender(ALLOWED_HOSTS[-1] if _public else "localhost")
if MAIL_SERVER and not PUBLIC_URL:
    raise ImproperlyConfigured("CHATAPP_SMTP_URL needs CHATAPP_PUBLIC_URL, for the links in the mail.")

METRICS_TOKEN = telemetry.metrics_token()
TRACES_ENDPOINT = telemetry.traces_endpoint()

INSTALLED_APPS = [
    "chatapp",
    "unfold",
    "django.contrib.admin.apps.SimpleAdminConfig",  # `urls` loads the console, which commands do not need.
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",  # Not its OpenID Connect app, which would load `requests` at every start.
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "chatapp.web.middleware.StaticFiles",
    "chatapp.web.middleware.known_host",
    "chatapp.web.middleware.known_encoding",
    "chatapp.server.connections.share_of_the_pool",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "chatapp.web.locale.in_the_visitors_locale",
    # Last, and synchronous: so all of the above share one thread, instead of each hopping to it and back.
    "chatapp.web.middleware.content_security_policy",
]
ROOT_URLCONF = "chatapp.urls"
ASGI_APPLICATION = "chatapp.asgi.application"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
DATA_UPLOAD_MAX_NUMBER_FILES = limits.UPLOAD_FILES
MEDIA_ROOT = DATA_DIR / "uploads"
STORAGES = uploads.storages()
START_INGEST_WORKER = True
TIME_ZONE = "UTC"

# A wheel holds templates and static files inside the app; a checkout has them beside it.
_package = Path(__file__).resolve().parent.parent
_checkout = [] if (_package / "templates").is_dir() else [_package.parent]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [folder / "templates" for folder in _checkout],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
LANGUAGE_CODE = "en"
LOCALE_PATHS = [DATA_DIR / "locale"]
LANGUAGES = languages.offered(*LOCALE_PATHS, _package / "locale")
STATIC_URL = "/static/"
STATICFILES_DIRS = [folder / "static" for folder in _checkout]
WHITENOISE_USE_FINDERS = True
WHITENOISE_MIMETYPES = {".webmanifest": "application/manifest+json"}

AUTH_USER_MODEL = "chatapp.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = ACCOUNT_LOGOUT_REDIRECT_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
ACCOUNT_ADAPTER = "chatapp.web.login.Adapter"
ACCOUNT_EMAIL_VERIFICATION = "none"
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_AUTHENTICATED_LOGIN_REDIRECTS = False  # A guest may sign in.
ACCOUNT_RATE_LIMITS = {"login": None, "login_failed": None}  # `accounts.attempts` counts for all processes.
SOCIALACCOUNT_ADAPTER = "chatapp.accounts.oidc.transport.GuardedAdapter"
CSRF_FAILURE_VIEW = "chatapp.web.accounts.stale_form"

LOGGING_CONFIG = "chatapp.telemetry.logs.configure"
LOGGING = telemetry.logging()
