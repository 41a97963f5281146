"""TLS and SASL, as kafka-python's options."""

import ssl

from monitor.errors import FatalError
from monitor.kafka.oauth import TokenProvider
from monitor.settings import Settings


class Security:
    """Files and credentials are read again for each client, so they can be rotated."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._tokens = settings, TokenProvider(settings)

    def options(self) -> dict[str, object]:
        """Fails here for missing credentials, since on the client's own thread the cause would be lost."""
        settings = self._settings
        options: dict[str, object] = {"security_protocol": settings.security_protocol}
        if settings.security_protocol.endswith("SSL"):
            options |= {"ssl_context": self._tls(), "ssl_check_hostname": settings.tls_check_hostname}
        if not settings.security_protocol.startswith("SASL"):
            return options
        match settings.sasl_mechanism:
            case "OAUTHBEARER":
                self._tokens.token()
                options["sasl_oauth_token_provider"] = self._tokens
            case "AWS_MSK_IAM":
                _require_aws_credentials()
            case _:
                options["sasl_plain_username"] = settings.sasl_username
                options["sasl_plain_password"] = settings.secret("sasl_password")
        return options | {"sasl_mechanism": settings.sasl_mechanism}

    def _tls(self) -> ssl.SSLContext:
        settings = self._settings
        try:
            context = ssl.create_default_context(cafile=settings.tls_ca_file)
            context.check_hostname = settings.tls_check_hostname
            if settings.tls_cert_file:
                password = settings.secret("tls_key_password") or ""
                context.load_cert_chain(settings.tls_cert_file, settings.tls_key_file, password)
        except OSError as error:
            raise FatalError(
                f"cannot load the TLS files; check that they are PEM, and tls_key_password ({error})"
            ) from error
        return context


def _require_aws_credentials() -> None:
    from botocore.exceptions import BotoCoreError
    from botocore.session import Session

    session = Session()
    try:
        if not session.get_config_variable("region"):
            raise FatalError("AWS_MSK_IAM needs a region; set AWS_DEFAULT_REGION")
        if not session.get_credentials():
            raise FatalError("AWS_MSK_IAM found no AWS credentials")
    except BotoCoreError as error:
        raise FatalError(f"AWS_MSK_IAM: {error}") from error
