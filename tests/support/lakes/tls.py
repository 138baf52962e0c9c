"""TLS in front of a server on loopback, under a certificate that no system trusts."""

import contextlib
import ssl
import subprocess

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
