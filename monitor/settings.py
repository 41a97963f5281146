"""Every setting, declared once. Flags, variables, the TOML file and the reference come from here."""

import difflib
import os
import time
import tomllib
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal, Self, override

from pydantic import AfterValidator, Field, FilePath, HttpUrl, SecretStr, ValidationError, model_validator
from pydantic_settings import BaseSettings, InitSettingsSource, PydanticBaseSettingsSource, SettingsConfigDict

from monitor.errors import FatalError

PREFIX = "RXWATCH_"
_LOOPBACK = ("127.0.0.1", "[::1]", "localhost")
Area = Literal["config", "kafka", "topics", "worker", "pipeline", "events", "signals", "telemetry"]
Secret = Literal["sasl_password", "tls_key_password", "pseudonym_secret"]
TopicName = Annotated[str, Field(pattern=r"^[A-Za-z0-9._-]{1,230}$")]
Threshold = Annotated[float | None, Field(gt=0, le=1)]
UtcTime = Annotated[datetime, AfterValidator(lambda time: time if time.tzinfo else time.replace(tzinfo=UTC))]


def _setting(area: Area, default: object, description: str, **limits: Any) -> Any:
    return Field(default, description=description, json_schema_extra={"area": area}, **limits)


class _ConfigFile(InitSettingsSource):
    """The TOML file that a flag or a variable names."""

    @override
    def __call__(self) -> dict[str, Any]:
        if not (file := self.current_state.get("config")):
            return {}
        try:
            table = tomllib.loads(Path(file).read_text(encoding="utf-8-sig"))
        except (OSError, ValueError) as error:
            raise FatalError(f"{file}: {error}") from error
        return {_require_known(key.replace("-", "_"), f"{file}: {key}"): table[key] for key in table}


class _Credentials(InitSettingsSource):
    """Files that systemd's `LoadCredential` passes on: `rxwatch_tls_key` stands for `tls_key_file`."""

    @override
    def __call__(self) -> dict[str, Any]:
        folder, prefix = os.environ.get("CREDENTIALS_DIRECTORY"), PREFIX.lower()
        files = Path(folder).glob(f"{prefix}*") if folder else ()
        return {_require_known(f"{file.name.removeprefix(prefix)}_file", str(file)): file for file in files}


def _require_known(name: str, as_written: str) -> str:
    if name not in Settings.model_fields:
        near = difflib.get_close_matches(name, Settings.model_fields, 1)
        raise FatalError(f"{as_written} is not a setting" + (f"; did you mean {near[0]}?" if near else ""))
    return name


class Settings(BaseSettings):
    """A flag wins over a variable, and a variable over the file."""

    model_config = SettingsConfigDict(frozen=True, env_prefix=PREFIX, env_ignore_empty=True)

    config: Path | None = _setting("config", None, "A TOML file of settings.")

    bootstrap_servers: str = _setting(
        "kafka",
        "localhost:9092",
        "Brokers, as host:port with commas between.",
        pattern=r"^[\w.\[\]:-]+(, ?[\w.\[\]:-]+)*$",
    )
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = _setting(
        "kafka", "PLAINTEXT", "Security protocol for broker connections."
    )
    tls_ca_file: FilePath | None = _setting(
        "kafka", None, "CA certificates as PEM, in place of the system's."
    )
    tls_cert_file: FilePath | None = _setting(
        "kafka", None, "The client's certificate for mutual TLS, as PEM."
    )
    tls_key_file: FilePath | None = _setting("kafka", None, "The key of that certificate, as PEM.")
    tls_key_password: SecretStr | None = _setting("kafka", None, "The password of that key.")
    tls_key_password_file: FilePath | None = _setting("kafka", None, "A file that holds tls_key_password.")
    tls_check_hostname: bool = _setting("kafka", True, "Verify the host name in the broker's certificate.")
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM"] = (
        _setting("kafka", "SCRAM-SHA-512", "SASL mechanism.")
    )
    sasl_username: str | None = _setting("kafka", None, "SASL user name, or the OAuth client id.")
    sasl_password: SecretStr | None = _setting("kafka", None, "SASL password, or the OAuth client secret.")
    sasl_password_file: FilePath | None = _setting("kafka", None, "A file that holds sasl_password.")
    oauth_token_url: HttpUrl | None = _setting(
        "kafka", None, "For OAUTHBEARER: the token endpoint, asked by client credentials."
    )
    oauth_scope: str | None = _setting("kafka", None, "The scope to ask that endpoint for.")
    oauth_extensions: str = _setting(
        "kafka",
        "",
        "SASL extensions, as name=value with commas between.",
        pattern=r"^([A-Za-z]+=[^,\s]+(,|$))*$",
    )
    request_timeout_seconds: int = _setting(
        "kafka", 10, "Timeout of a request to a broker, and of a transaction.", ge=5, le=120
    )
    max_request_bytes: int = _setting("kafka", 17 * 2**20, "Maximum size of a produce request.", ge=1_000_000)
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = _setting(
        "kafka", "none", "Compression codec for output topics."
    )

    input_topic: TopicName = _setting("topics", "tweets.raw", "The topic of raw posts.")
    topic_prefix: TopicName = _setting(
        "topics", "health", "Output topics are PREFIX.drug, PREFIX.adr and so on."
    )
    max_retention_days: int = _setting(
        "topics", 97, "Caps the retention of the topics that rxwatch creates.", ge=1
    )
    daily_segments: bool = _setting(
        "topics",
        True,
        "Set segment.ms on those topics, so that a quiet one keeps nothing past its retention.",
    )

    group: str = _setting(
        "worker", "rxwatch", "The consumer group. Workers in one group share the input.", min_length=1
    )
    start_at: UtcTime | None = _setting(
        "worker", None, "Where a new group starts, as an ISO time, in place of the oldest record."
    )
    delivery: Literal["exactly-once", "at-least-once"] = _setting(
        "worker", "exactly-once", "At-least-once is for brokers without transactions."
    )
    batch_records: int = _setting("worker", 4000, "Maximum records in a batch.", ge=1)
    batch_wait_ms: int = _setting("worker", 50, "How long a batch waits to fill.", ge=1, le=5000)
    stall_seconds: float = _setting(
        "telemetry", 60, "Time without progress, with the broker up, that fails /healthz.", gt=0
    )

    model: str = _setting("pipeline", "distilled", "distilled, paper, or a bundle's folder.")
    engine: Literal["tuned", "keras"] = _setting(
        "pipeline",
        "tuned",
        "tuned is the int8 engine. keras is the slow reference and needs the keras extra.",
    )
    threshold_drug: Threshold = _setting("pipeline", None, "Overrides the bundle's drug threshold.")
    threshold_intake: Threshold = _setting("pipeline", None, "Overrides the bundle's intake threshold.")
    threshold_adr: Threshold = _setting("pipeline", None, "Overrides the bundle's adr threshold.")
    threshold_vaccination: Threshold = _setting(
        "pipeline", None, "Overrides the bundle's vaccination threshold."
    )
    terms: FilePath | None = _setting("pipeline", None, "A TOML file of further drugs and reactions.")
    codes: FilePath | None = _setting(
        "pipeline", None, "A table of term and code, to publish in place of the HPO ids."
    )
    include_reposts: bool = _setting("pipeline", False, "Score retweets, boosts and crossposts too.")
    include_text: bool = _setting("pipeline", True, "Turn off to publish no words of any post.")

    include_country: bool = _setting("events", False, "Publish the country that the platform gives.")
    pseudonym_secret: SecretStr | None = _setting(
        "events", None, "16 characters or more. With it, events carry a pseudonym of the author."
    )
    pseudonym_secret_file: FilePath | None = _setting("events", None, "A file that holds pseudonym_secret.")
    review_share: float = _setting(
        "events", 0, "The share of unflagged posts to send to PREFIX.review, such as 0.001.", ge=0, le=1
    )

    signal_minimum: int = _setting("signals", 5, "The fewest cases that can make a signal.", ge=3)
    signal_lateness_minutes: float = _setting(
        "signals", 10, "How long after a window ends it is first evaluated.", ge=0, le=120
    )

    metrics_host: str = _setting("telemetry", "127.0.0.1", "Where /metrics, /healthz and /readyz listen.")
    metrics_port: int = _setting(
        "telemetry",
        9464,
        "If not set, the first free port from here up (from 9564 for signals).",
        ge=0,
        le=65535,
    )
    log_level: Literal["debug", "info", "warning", "error"] = _setting(
        "telemetry", "info", "Minimum log level."
    )

    @classmethod
    def load(cls, **flags: Any) -> Self:
        """Settings from all three sources. A name that none of them should have is an error."""
        for name in os.environ:
            if name.startswith(PREFIX):
                _require_known(name.removeprefix(PREFIX).lower(), name)
        try:
            return cls(**flags)
        except ValidationError as error:
            raise FatalError.invalid("settings", error) from None

    @classmethod
    @override
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return init_settings, env_settings, _ConfigFile(settings_cls, {}), _Credentials(settings_cls, {})

    def secret(self, name: Secret) -> str | None:
        """A secret from its file if one is named, or else as it was given."""
        path, given = getattr(self, f"{name}_file"), getattr(self, name)
        try:
            text: str | None = (
                path.read_text("utf-8-sig").strip("\r\n") if path else given and given.get_secret_value()
            )
        except (OSError, UnicodeError) as error:
            raise FatalError(f"{name}_file: cannot read {path} as text") from error
        return text

    def topic(self, channel: str) -> str:
        """The name of an output topic."""
        return f"{self.topic_prefix}.{channel}"

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        iam, oauth = self.sasl_mechanism == "AWS_MSK_IAM", self.sasl_mechanism == "OAUTHBEARER"
        if iam and self.security_protocol != "SASL_SSL":
            raise ValueError("AWS_MSK_IAM needs a security_protocol of SASL_SSL")
        if not iam and self.security_protocol.startswith("SASL") != bool(self.sasl_username):
            raise ValueError(
                "sasl_username and a security_protocol of SASL_SSL or SASL_PLAINTEXT go together"
            )
        if oauth != bool(self.oauth_token_url):
            raise ValueError("oauth_token_url and a sasl_mechanism of OAUTHBEARER go together")
        if (url := self.oauth_token_url) and url.scheme != "https" and url.host not in _LOOPBACK:
            raise ValueError("oauth_token_url must be https, or the client secret would travel in the clear")
        if self.sasl_username and not self.secret("sasl_password"):
            raise ValueError(f"sasl_username needs {PREFIX}SASL_PASSWORD or sasl_password_file")
        if (self.tls_ca_file or self.tls_cert_file) and not self.security_protocol.endswith("SSL"):
            raise ValueError("TLS files need a security_protocol of SSL or SASL_SSL")
        if self.start_at and self.start_at.timestamp() > time.time() + 60:
            raise ValueError("start_at is in the future")
        if (secret := self.secret("pseudonym_secret")) is not None and len(secret) < 16:
            raise ValueError("pseudonym_secret needs 16 characters or more, or it could be guessed")
        return self
