import base64
import json
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from confluent_kafka.admin import (
    AclBinding,
    AclOperation,
    AclPermissionType,
    ResourcePatternType,
    ResourceType,
)

from tests.rig.broker import Kafka
from tests.rig.client import REACTION, Site, posts
from tests.rig.daemon import Daemon, rxwatch, until

PASSWORD = "not-in-any-log"
SECRET = {"RXWATCH_SASL_PASSWORD": PASSWORD}


@pytest.fixture(scope="module")
def keys(java, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keys")
    for name, subject, options in (
        ("ca", "ca", "-addext keyUsage=keyCertSign"),
        (
            "broker",
            "broker",
            "-CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:false",
        ),
        ("client", "admin", "-CA ca.crt -CAkey ca.key -addext basicConstraints=CA:false"),
    ):
        command = f"openssl req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN={subject} -keyout {name}.key -out {name}.crt {options}"
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    (folder / "broker.pem").write_text(
        (folder / "broker.key").read_text() + (folder / "broker.crt").read_text()
    )
    return folder


@pytest.fixture(scope="module")
def secure_kafka(keys):
    login = "org.apache.kafka.common.security"
    properties = {
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keys / "broker.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": keys / "ca.crt",
        "listener.name.mutual.ssl.client.auth": "required",
        "listener.name.login.sasl.enabled.mechanisms": "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
        "listener.name.login.oauthbearer.sasl.jaas.config": f'{login}.oauthbearer.OAuthBearerLoginModule required unsecuredLoginStringClaim_sub="admin";',
        "listener.name.login.plain.sasl.jaas.config": f'{login}.plain.PlainLoginModule required user_admin="{PASSWORD}" user_guest="{PASSWORD}";',
        "listener.name.login.scram-sha-256.sasl.jaas.config": f"{login}.scram.ScramLoginModule required;",
        "listener.name.login.scram-sha-512.sasl.jaas.config": f"{login}.scram.ScramLoginModule required;",
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS;User:admin;User:CN=admin",
    }
    scram = [f"--add-scram=SCRAM-SHA-{bits}=[name=admin,password={PASSWORD}]" for bits in (256, 512)]
    with Kafka(
        listeners={"TLS": "SSL", "MUTUAL": "SSL", "LOGIN": "SASL_SSL"},
        properties=properties,
        format_options=scram,
    ) as kafka:
        yield kafka


@pytest.fixture
def site(secure_kafka):
    site = Site(secure_kafka)
    site.publish(posts(4, 0, [REACTION]))
    return site


def options_for(site, keys, listener, host="127.0.0.1", **more):
    options = {
        "bootstrap_servers": f"{host}:{site.kafka.ports[listener]}",
        "security_protocol": "SSL",
        "tls_ca_file": keys / "ca.crt",
    }
    if listener == "LOGIN":
        options |= {"security_protocol": "SASL_SSL", "sasl_username": "admin"}
    return {name: value for name, value in (site.options | options | more).items() if value}


def fatal_error(options, env=SECRET):
    done = rxwatch("run", env=env, log_level="error", **options)
    assert done.returncode == 1
    assert PASSWORD not in done.stderr
    (line,) = done.stderr.splitlines()
    return line


@pytest.mark.parametrize("auth", ["TLS", "MUTUAL", "PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"])
def test_a_worker_runs_over(site, keys, auth):
    more = {"TLS": {}, "MUTUAL": {"tls_cert_file": keys / "client.crt", "tls_key_file": keys / "client.key"}}
    options = options_for(
        site, keys, auth if auth in more else "LOGIN", **more.get(auth, {"sasl_mechanism": auth})
    )
    with Daemon(env=SECRET, log_level="debug", **options) as daemon:
        daemon.ready().has_read(4)
        assert PASSWORD not in daemon.log
    assert len(site.events("adr")) == 4


def test_certificates_and_host_names_are_checked(site, keys):
    assert "not trusted" in fatal_error(options_for(site, keys, "TLS", tls_ca_file=None))
    assert "Hostname mismatch" in fatal_error(options_for(site, keys, "TLS", host="localhost"))


def test_a_missing_client_certificate_is_named(site, keys):
    assert "client certificate" in fatal_error(options_for(site, keys, "MUTUAL"))


@pytest.mark.parametrize("mechanism", ["PLAIN", "SCRAM-SHA-512"])
def test_a_wrong_password_is_one_line(site, keys, mechanism):
    options = options_for(site, keys, "LOGIN", sasl_mechanism=mechanism)
    assert "refused the login" in fatal_error(options, {"RXWATCH_SASL_PASSWORD": PASSWORD + "?"})


def test_each_missing_permission_is_named_until_the_documented_ones_suffice(site, keys):
    def grant(kind, operation):
        acl = AclBinding(
            kind,
            site.name,
            ResourcePatternType.PREFIXED,
            "User:guest",
            "*",
            operation,
            AclPermissionType.ALLOW,
        )
        site.kafka.admin.create_acls([acl])[acl].result()

    options = options_for(site, keys, "LOGIN", sasl_mechanism="PLAIN", sasl_username="guest")
    for cause, kind, operation in (
        ("no permission on a topic", ResourceType.TOPIC, AclOperation.DESCRIBE),
        ("cannot create the topic", ResourceType.TOPIC, AclOperation.CREATE),
        ("no permission for transactions", ResourceType.TRANSACTIONAL_ID, AclOperation.WRITE),
        ("no permission on the consumer group", ResourceType.GROUP, AclOperation.READ),
        ("no permission on a topic", ResourceType.TOPIC, AclOperation.READ),
        ("no permission on a topic", ResourceType.TOPIC, AclOperation.WRITE),
    ):
        assert cause in fatal_error(options)
        grant(kind, operation)
    with Daemon(env=SECRET, **options) as daemon:
        daemon.has_read(4)
    until(lambda: len(site.events("adr")) == 4)


@pytest.fixture
def issuer():
    """A token endpoint whose unsigned tokens the broker accepts. `lifetime` is in seconds."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.forms.append(self.rfile.read(int(self.headers["Content-Length"])))
            known = (
                self.headers["Authorization"]
                == f"Basic {base64.b64encode(f'admin:{PASSWORD}'.encode()).decode()}"
            )
            parts = {"alg": "none"}, {"sub": "admin", "exp": int(time.time()) + server.lifetime}
            token = "".join(
                base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "."
                for part in parts
            )
            self.send_response(200 if known else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"access_token": token, "expires_in": 600}).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.forms, server.lifetime = [], 600
        server.options = {
            "sasl_mechanism": "OAUTHBEARER",
            "oauth_token_url": f"http://127.0.0.1:{server.server_port}/",
        }
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_worker_logs_in_with_an_oauth_token_and_reuses_it(site, keys, issuer):
    options = options_for(
        site, keys, "LOGIN", oauth_scope="kafka", oauth_extensions="logicalCluster=a", **issuer.options
    )
    with Daemon(env=SECRET, log_level="debug", **options) as daemon:
        daemon.ready().has_read(4)
        assert "eyJ" not in daemon.log
    assert len(site.events("adr")) == 4
    assert issuer.forms == [b"grant_type=client_credentials&scope=kafka"]


def test_a_refused_client_or_token_is_one_line(site, keys, issuer):
    options = options_for(site, keys, "LOGIN", **issuer.options)
    assert "token endpoint refused the login (401)" in fatal_error(
        options, {"RXWATCH_SASL_PASSWORD": "wrong"}
    )
    issuer.lifetime = -600
    assert "Kafka refused the login" in fatal_error(options)


def test_msk_iam_needs_credentials_and_is_offered_to_the_broker(site, keys, tmp_path):
    options = options_for(site, keys, "LOGIN", sasl_mechanism="AWS_MSK_IAM", sasl_username=None)
    aws = {"AWS_EC2_METADATA_DISABLED": "true", "AWS_DEFAULT_REGION": "eu-west-1", "HOME": str(tmp_path)}
    assert "no AWS credentials" in fatal_error(options, aws)
    # Apache Kafka has no such mechanism, and says so.
    assert "UnsupportedSaslMechanism" in fatal_error(
        options, aws | {"AWS_ACCESS_KEY_ID": "a", "AWS_SECRET_ACCESS_KEY": PASSWORD}
    )
