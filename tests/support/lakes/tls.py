"""TLS in front of a server on loopback, under a certificate that no system trusts."""

import contextlib
import shutil
import ssl
import subprocess
from pathlib import Path

import psycopg2

from support.lakes.proxy import Proxy


def make_certificate(folder):
    """The paths of a self-signed certificate for loopback, and of its key."""
    cert, key = folder / "cert.pem", folder / "key.pem"
    make = ["openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=tests", "-out", cert]
    subprocess.run(
        [*make, "-keyout", key, "-addext", "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True
    )
    return cert, key


def keep_redirects_on_tls(_request, forward):
    reply = forward()
    if "location" in reply.headers:
        reply.headers["location"] = reply.headers["location"].replace("http:", "https:")
    return reply


@contextlib.contextmanager
def behind_tls(url, cert, key):
    """The https URL of a proxy for `url`."""
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(cert, key)
    proxy = Proxy(url, keep_redirects_on_tls)
    proxy.server.socket = context.wrap_socket(proxy.server.socket, server_side=True)
    with proxy:
        yield proxy.url.replace("http:", "https:")


@contextlib.contextmanager
def store_behind_tls(properties, cert, key):
    """The changes to a store's properties that send its requests through TLS."""
    if authority := properties.get("adls.blob-storage-authority"):
        with behind_tls(f"http://{authority}", cert, key) as url:
            yield {
                "adls.blob-storage-scheme": "https",
                "adls.blob-storage-authority": url.removeprefix("https://"),
            }
    else:
        name = "s3.endpoint" if "s3.endpoint" in properties else "gcs.service.host"
        with behind_tls(properties[name], cert, key) as url:
            yield {name: url}


@contextlib.contextmanager
def postgres_with_tls(uri, cert, key):
    """The URI with which a client insists on TLS, while the server has it turned on."""

    def configure(*settings):
        with contextlib.closing(psycopg2.connect(plain, sslmode="disable")) as connection:
            connection.autocommit = True
            for statement in (*settings, "SELECT pg_reload_conf(), pg_sleep(0.2)", "SHOW data_directory"):
                (cursor := connection.cursor()).execute(statement)
            return Path(cursor.fetchone()[0])

    plain = uri.replace("+psycopg2", "")
    data = configure()
    for source, name in ((cert, "server.crt"), (key, "server.key")):
        shutil.copy(source, data / name)
        shutil.chown(data / name, data.stat().st_uid)
    configure("ALTER SYSTEM SET ssl = on")
    try:
        # PostgreSQL cannot bind a login to a certificate of this kind.
        yield f"{uri}?sslmode=verify-full&sslrootcert=system&channel_binding=disable"
    finally:
        configure("ALTER SYSTEM SET ssl = off")


@contextlib.contextmanager
def catalog_behind_tls(properties, cert, key):
    """The changes to a catalog's properties that send its requests, and its store's, through TLS."""
    name = "glue.endpoint" if "glue.endpoint" in properties else "uri"
    wrap = postgres_with_tls if properties[name].startswith("postgres") else behind_tls
    with wrap(properties[name], cert, key) as url, store_behind_tls(properties, cert, key) as changes:
        yield changes | {name: url}
