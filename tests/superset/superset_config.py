"""Superset's settings. Its pages may load nothing from another host, which is how its tracking pixel is turned off."""

TALISMAN_ENABLED = True
TALISMAN_CONFIG = {
    "content_security_policy": {
        "default-src": ["'self'", "blob:", "data:", "'unsafe-inline'", "'unsafe-eval'"],
    },
    "force_https": False,
    "session_cookie_secure": False,
}
RATELIMIT_ENABLED = False
# The editor would check syntax with PostgreSQL's ecpg, which knows no time travel.
SQL_VALIDATORS_BY_ENGINE: dict[str, str] = {}
