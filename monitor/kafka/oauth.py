"""OAuth tokens for SASL/OAUTHBEARER, by the client credentials grant."""

import base64
import threading
import time
from http import HTTPStatus
from http.client import HTTPException
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import Request, urlopen

import msgspec
from kafka.net.sasl.oauth import AbstractTokenProvider

from monitor.errors import FatalError, RetriableError
from monitor.settings import Settings

_REFRESH_AFTER = 0.8
"""The share of a token's lifetime for which it is used."""
_TIMEOUT_SECONDS, _MAX_REPLY_BYTES = 5, 2**20


class _Reply(msgspec.Struct):
    access_token: str
    expires_in: float = 300


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """One token serves all the clients of a process."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._token, self._refresh_at = settings, "", 0.0
        self._lock = threading.Lock()

    def token(self) -> str:
        """A token that has not expired. Blocks while one is fetched."""
        with self._lock:
            if time.monotonic() < self._refresh_at:
                return self._token
            reply = self._fetch()
            self._token, self._refresh_at = (
                reply.access_token,
                time.monotonic() + _REFRESH_AFTER * reply.expires_in,
            )
        return self._token

    def extensions(self) -> dict[str, str]:
        """Such as Confluent Cloud's `logicalCluster`."""
        return dict(pair.split("=", 1) for pair in self._settings.oauth_extensions.split(",") if pair)

    def _fetch(self) -> _Reply:
        settings = self._settings
        form = {"grant_type": "client_credentials"} | (
            {"scope": settings.oauth_scope} if settings.oauth_scope else {}
        )
        login = ":".join(
            quote_plus(part or "") for part in (settings.sasl_username, settings.secret("sasl_password"))
        )
        request = Request(str(settings.oauth_token_url), urlencode(form).encode())
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
        try:
            with urlopen(request, timeout=_TIMEOUT_SECONDS) as reply:
                return msgspec.json.decode(reply.read(_MAX_REPLY_BYTES), type=_Reply, strict=False)
        except HTTPError as error:
            if error.code >= HTTPStatus.INTERNAL_SERVER_ERROR or error.code == HTTPStatus.TOO_MANY_REQUESTS:
                raise RetriableError(f"the token endpoint answered {error.code}") from error
            raise FatalError(
                f"the token endpoint refused the login ({error.code}); check the client id, secret and scope"
            ) from error
        except (OSError, HTTPException) as error:
            raise RetriableError(f"asking the token endpoint: {getattr(error, 'reason', error)}") from error
        except msgspec.DecodeError as error:
            raise FatalError(
                "the token endpoint's reply has no access_token; check oauth_token_url"
            ) from error
