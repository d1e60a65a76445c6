"""Runs with nothing set. DATABASE_URL, REDIS_URL and S3_BUCKET each replace one embedded part."""

from datetime import timedelta
from pathlib import Path
from typing import Any

import dj_database_url

from buddybird.common import environment as env
from buddybird.common.home import home
from buddybird.common.schedules import every

PACKAGE_DIR = Path(__file__).resolve().parent
HOME_DIR = home()
HOME_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)

SECRET_KEY = env.text("BUDDYBIRD_SECRET_KEY") or env.kept_secret(HOME_DIR / "secret-key")
DEBUG = env.flag("BUDDYBIRD_DEBUG")
ALLOWED_HOSTS = env.texts("BUDDYBIRD_ALLOWED_HOSTS", "localhost 127.0.0.1 [::1]")
METRICS_TOKEN = env.text("BUDDYBIRD_METRICS_TOKEN")

if env.flag("BUDDYBIRD_HTTPS"):  # Behind a proxy that ends TLS, and always sets this header.
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

# `serve` sets these for its web server where it speaks HTTPS itself: see ops/tls/.
OWN_HTTPS_URL = env.text("BUDDYBIRD_OWN_HTTPS_URL")
OWN_TLS_FOLDER = env.text("BUDDYBIRD_OWN_TLS_FOLDER")
OWN_CA_FINGERPRINT = env.text("BUDDYBIRD_OWN_CA_FINGERPRINT")

# The judge of a new installation, as PRESET[:LAYER]. Once a version is live, this has no effect.
FIRST_ENCODER = env.text("BUDDYBIRD_ENCODER") or None
CLIP_WORKERS = env.number("BUDDYBIRD_CLIP_WORKERS", 0)  # Of `serve`. With 0, the machine decides.
WORKER_THREADS = env.number("BUDDYBIRD_THREADS", 1)
CLIP_LEASE = timedelta(seconds=env.number("BUDDYBIRD_LEASE_SECONDS", 90))
STUCK_SECONDS = max(180, 2 * CLIP_LEASE.total_seconds())  # A worker that computes one clip for this long exits.
SWEEP_SECONDS = 5
STALL_SECONDS = 30  # How long an upload may pause.
# For a connection that asks nothing, or takes nothing. Caddy reuses one for 120 s, and gives a 502 if we close first.
IDLE_SECONDS = 130
NOT_PARROT_AUDIO_KEPT = timedelta(days=env.number("BUDDYBIRD_NOT_PARROT_DAYS", 30))
CLIP_AUDIO_KEPT = timedelta(days=env.number("BUDDYBIRD_CLIP_DAYS", 180))
# Of what a listener sends: sound with no bird, and a bird with no word. The first leaves `api.tidy` an hour of the day.
OVERHEARD_AUDIO_KEPT = timedelta(hours=env.number("BUDDYBIRD_LISTENER_HOURS", 23))
OVERHEARD_BIRD_KEPT = timedelta(days=env.number("BUDDYBIRD_LISTENER_DAYS", 7))
HOUSEHOLD_QUOTA_BYTES = env.number("BUDDYBIRD_QUOTA_MB", 20_000) * 10**6

INSTALLED_APPS = [
    "buddybird.ops",
    "unfold",
    "django.contrib.admin",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "corsheaders",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "knox",
    "rest_framework",
    "buddybird.households",
    "buddybird.registry",
    "gating",
    "judging",
    "buddybird.voices",
    "buddybird.pipeline",
    "buddybird.listening",
    "buddybird.notifications",
    "buddybird.recordings",
    "buddybird.api",
    "buddybird.app",
    "buddybird.review",
    "buddybird.staff",
    "evaluation",
]

MIDDLEWARE = [
    "buddybird.ops.health.answer_probes",
    "buddybird.ops.traffic.observe_requests",
    "corsheaders.middleware.CorsMiddleware",
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "buddybird.ops.tls.trust.insist_on_https",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "buddybird.api.limits.refuse_unread_requests",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
]

ROOT_URLCONF = "buddybird.urls"
WSGI_APPLICATION = "buddybird.wsgi.application"

# The wheel carries templates/ inside the package; a checkout keeps it at the top.
_templates = PACKAGE_DIR / "templates"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_templates if _templates.is_dir() else PACKAGE_DIR.parent / "templates"],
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

# Database

_database: dict[str, Any] = {"ENGINE": "django.db.backends.sqlite3", "NAME": HOME_DIR / "buddybird.sqlite3"}
if env.text("DATABASE_URL"):
    _database = dict(dj_database_url.parse(env.text("DATABASE_URL")))
if _database["ENGINE"].endswith("sqlite3"):
    # A deferred transaction that later writes fails at once under contention; an immediate one waits its turn.
    _database["OPTIONS"] = {"transaction_mode": "IMMEDIATE", "timeout": 20, "init_command": "PRAGMA journal_mode=WAL"}
else:
    # A server that has gone silent must become an error, or the worker would wait for ever.
    _patience = {"connect_timeout": 5, "keepalives_idle": 10, "keepalives_interval": 5, "tcp_user_timeout": 20_000}
    _database["OPTIONS"] = _patience | _database.get("OPTIONS", {})
    _database["DISABLE_SERVER_SIDE_CURSORS"] = True  # A pooler may send a cursor's next fetch to another connection.
DATABASES = {"default": _database | {"CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

# Files. There is no MEDIA_URL: audio leaves only through views that check who asks, or a link that they signed.

MEDIA_ROOT = HOME_DIR / "files"
STORAGES: dict[str, dict[str, Any]] = {
    "default": {"BACKEND": "buddybird.common.storage.local.LocalFiles"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
if env.text("S3_BUCKET"):
    STORAGES["default"] = {
        "BACKEND": "buddybird.common.storage.s3.S3Files",
        "OPTIONS": {"bucket_name": env.text("S3_BUCKET"), "endpoint_url": env.text("S3_ENDPOINT_URL") or None},
    }
FILE_UPLOAD_PERMISSIONS = 0o600
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True

# Celery only wakes workers: the rows are the queue, so no result is stored and a lost message loses nothing.

CELERY_BROKER_URL = env.text("REDIS_URL", "sqlite://embedded")
CELERY_BROKER_TRANSPORT = None if env.text("REDIS_URL") else "buddybird.common.broker:Transport"
if CELERY_BROKER_URL.startswith("rediss://"):  # Kombu would accept any certificate.
    CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required"}
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_BROKER_TRANSPORT_OPTIONS = {
    # An upload must not wait for a broker that is down.
    **{"max_retries": 0, "socket_connect_timeout": 1, "socket_timeout": 5},
    # With it, one acknowledgement that Redis missed fills the worker's prefetch for ever, and the worker goes deaf.
    "ack_emulation": False,
}
CELERY_DB_REUSE_MAX = 10_000  # Or Celery connects anew for each task. buddybird.celery drops broken connections.
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_TASK_DEFAULT_QUEUE = "evaluation"  # Only what is routed to "clips" may delay an owner's verdict.
CELERY_TASK_ROUTES = {
    f"pipeline.{name}": {"queue": "clips"}
    for name in ("compare_word", "demo_month", "encode_reference", "judge_clips", "speak", "sweep")
}
CELERY_IMPORTS = ["buddybird.ops.demo_month", "buddybird.teaching.tasks"]
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_BEAT_SCHEDULER = "celery.beat:Scheduler"
CELERY_BEAT_SCHEDULE: dict[str, dict[str, Any]] = {
    "sweep": {"task": "pipeline.sweep", "schedule": every(SWEEP_SECONDS), "options": {"expires": 60}},
    "speak": {"task": "pipeline.speak", "schedule": every(30), "options": {"expires": 30}},
    "evaluate": {"task": "evaluation.work", "schedule": every(SWEEP_SECONDS), "options": {"expires": 30}},
    "shadow": {"task": "evaluation.shadow", "schedule": every(SWEEP_SECONDS), "options": {"expires": 30}},
    "cut_recordings": {"task": "recordings.cut", "schedule": every(SWEEP_SECONDS), "options": {"expires": 60}},
    "notify": {"task": "notifications.send", "schedule": every(10), "options": {"expires": 60}},
    "tidy_datasets": {"task": "evaluation.tidy", "schedule": every(600), "options": {"expires": 600}},
    "tidy": {"task": "api.tidy", "schedule": every(600), "options": {"expires": 600}},
    "watch_listeners": {"task": "listening.watch", "schedule": every(30), "options": {"expires": 30}},
    "prune": {"task": "ops.prune", "schedule": every(3600), "options": {"expires": 3600}},
    "tidy_review": {"task": "review.drop_stale_tickets", "schedule": every(600), "options": {"expires": 600}},
}

# Accounts and the API

SIGN_UP_OPEN = env.flag("BUDDYBIRD_SIGN_UP", True)
RATE_LIMITS = env.flag("BUDDYBIRD_RATE_LIMITS", True)
PASSWORD_RESET_TIMEOUT = 3600
AUTH_USER_MODEL = "households.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}"}
    for name in ("MinimumLengthValidator", "CommonPasswordValidator", "NumericPasswordValidator")
]
LOGIN_URL = "admin:login"
LOGIN_REDIRECT_URL = "admin:index"

# Never with credentials: another site's script must bring a token, and cannot borrow the pages' cookie.
CORS_ALLOWED_ORIGINS = [origin.rstrip("/").lower() for origin in env.texts("BUDDYBIRD_CORS_ORIGINS") if origin != "*"]
CORS_ALLOW_ALL_ORIGINS = "*" in env.texts("BUDDYBIRD_CORS_ORIGINS")
CORS_ALLOW_HEADERS = ["accept", "accept-language", "authorization", "content-type", "last-event-id", "range"]
CORS_EXPOSE_HEADERS = ["content-disposition", "content-range", "retry-after"]
CORS_URLS_REGEX = r"^/(api|audio)/"

REST_KNOX = {
    "AUTH_HEADER_PREFIX": "Bearer",
    "TOKEN_TTL": timedelta(days=90),
    "AUTO_REFRESH": True,
    "MIN_REFRESH_INTERVAL": 3600,
}
REST_FRAMEWORK: dict[str, Any] = {
    "DEFAULT_AUTHENTICATION_CLASSES": ["buddybird.api.access.BearerAuthentication"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "buddybird.api.negotiation.IgnoreAccept",
    "DEFAULT_PERMISSION_CLASSES": ["buddybird.api.access.IsMember"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "buddybird.api.schema.SchemaWithErrors",
    "EXCEPTION_HANDLER": "buddybird.api.errors.handle_exception",
    "NUM_PROXIES": env.number("BUDDYBIRD_PROXIES", int(env.flag("BUDDYBIRD_HTTPS"))),
}
SPECTACULAR_SETTINGS: dict[str, Any] = {
    "TITLE": "BuddyBird API",
    "DESCRIPTION": "Teach a parrot words, upload what it says, and learn whether it said them.",
    "VERSION": "1",
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_NAME_OVERRIDES": {
        "LearningStateEnum": "buddybird.progress.learning.STATES",
        "ListenerStateEnum": "buddybird.listening.models.ListenerState",
        "ReportedStateEnum": "buddybird.api.listening.device.REPORTED_STATES",
        "PracticeStateEnum": "buddybird.listening.models.PracticeSession.State",
        "LearningEventKindEnum": "buddybird.households.models.LearningEvent.Kind",
        "QuestionKindEnum": "buddybird.api.views.answers.QUESTION_KINDS",
        "TryOutcomeEnum": "buddybird.teaching.trying.TRY_OUTCOMES",
        "RecordingStateEnum": "buddybird.recordings.models.UploadedRecording.STATES",
        "OutcomeEnum": "buddybird.households.models.Outcome",
        "SpeechStateEnum": ["pending", "ready", "failed"],
    },
    "POSTPROCESSING_HOOKS": [
        "drf_spectacular.hooks.postprocess_schema_enums",
        "buddybird.api.schema.suit_generators",
        "buddybird.api.docs.contents.arrange",
        "buddybird.api.docs.examples.add_examples",
    ],
    "SCHEMA_PATH_PREFIX": "/api/v1",
    "SERVE_AUTHENTICATION": [],
    "SERVE_INCLUDE_SCHEMA": False,
    "SWAGGER_UI_DIST": "SIDECAR",
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
}

# Mail. Without a server, each message is written to a file.

EMAIL_HOST = env.text("BUDDYBIRD_SMTP_HOST")
EMAIL_PORT = env.number("BUDDYBIRD_SMTP_PORT", 587)
EMAIL_HOST_USER = env.text("BUDDYBIRD_SMTP_USER")
EMAIL_HOST_PASSWORD = env.text("BUDDYBIRD_SMTP_PASSWORD")
EMAIL_USE_SSL = EMAIL_PORT == 465
EMAIL_USE_TLS = not EMAIL_USE_SSL and env.flag("BUDDYBIRD_SMTP_TLS", True)
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = env.text("BUDDYBIRD_MAIL_FROM", "buddybird@localhost")
if not EMAIL_HOST:
    EMAIL_BACKEND = "buddybird.accounts.outbox.OutboxBackend"

# The push services of Chrome and its kin, Firefox, Safari and Edge. A subscription may name no other host.
PUSH_HOSTS = ["fcm.googleapis.com", "updates.push.services.mozilla.com", "*.push.apple.com", "*.notify.windows.com"]

# Pages, languages and logs

UNFOLD: dict[str, Any] = {
    "SITE_TITLE": "BuddyBird",
    "SITE_HEADER": "BuddyBird",
    "SITE_SYMBOL": "raven",
    "SITE_FAVICONS": [{"rel": "icon", "href": "data:,"}],
    "SHOW_LANGUAGES": True,
    "LOGIN": {"form": "buddybird.api.staff_login.StaffLoginForm"},
    "DASHBOARD_CALLBACK": "buddybird.staff.overview.overview",
    "SIDEBAR": {"navigation": "buddybird.staff.navigation.sidebar"},
    "SCRIPTS": [f"{STATIC_URL}review/keyboard.js"],
    "STYLES": [f"{STATIC_URL}review/review.css"],
}

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("ko", "한국어")]
LOCALE_PATHS = [PACKAGE_DIR / "locale"]
TIME_ZONE = "UTC"

LOGGING: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"format": "{asctime} {levelname} {name}: {message}", "style": "{"},
        "json": {"()": "buddybird.common.logs.JsonLines"},
    },
    "handlers": {
        "console": {
            "class": "logging.StreamHandler",
            "formatter": "json" if env.flag("BUDDYBIRD_LOG_JSON") else "plain",
        }
    },
    "root": {"handlers": ["console"], "level": env.text("BUDDYBIRD_LOG_LEVEL", "WARNING").upper()},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        # A 503 is an answer to a probe, which may ask every second.
        "django.request": {"filters": [lambda record: not record.getMessage().endswith((": /healthz", ": /readyz"))]},
        **{name: {"level": "WARNING"} for name in ("botocore", "celery", "httpx", "kombu", "numba")},
    },
}
