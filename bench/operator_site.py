"""Times the pages of `serve` on 5,000 tables under load, and `receipts` on 100,000 receipts."""

import argparse
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from datetime import UTC, datetime, timedelta
from pathlib import Path

from fleet import make_fleet
from harness import MIB, PROGRAM, TABLES, measure, pin_cores, print_target

BUSY_PATHS = ["/", "/metrics", "/status.json", "/table.json?name=lab.t7"]


def seconds_to_get(url: str) -> float:
    start = time.perf_counter()
    with urllib.request.urlopen(url) as reply:
        while reply.read(1 << 18):
            pass
    return time.perf_counter() - start


def be_busy(url: str, stop: threading.Event) -> None:
    while not stop.is_set():
        for path in BUSY_PATHS:
            seconds_to_get(url + path)


def be_slow(port: int, count: int, stop: threading.Event) -> None:
    """Half send their request a header a second, and half read a large reply at 1 KiB a second."""
    clients = [socket.create_connection(("127.0.0.1", port)) for _ in range(count)]
    for i, client in enumerate(clients):
        client.sendall(b"GET /metrics HTTP/1.1\r\n" + b"\r\n" * (i % 2))
    while not stop.wait(1):
        for i, client in enumerate(clients):
            try:
                if i % 2:
                    client.recv(1024)
                else:
                    client.sendall(b"X-Slow: 1\r\n")
            except OSError:
                clients[i] = socket.create_connection(("127.0.0.1", port))
                clients[i].sendall(b"GET /metrics HTTP/1.1\r\n" + b"\r\n" * (i % 2))


def time_site(catalog: Path, state: str, memory_mib: int) -> list[bool]:
    command = [str(PROGRAM), "serve", "-c", str(catalog), "--listen", "127.0.0.1:0", "--state", state]
    flags = ["--memory", f"{memory_mib}MiB", "--interval", "10s", "--deep-every", "0s", "--no-cache"]
    stop = threading.Event()
    with subprocess.Popen([*command, *flags], stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr
            url, port = re.findall(r"(http://[\d.]+:(\d+))", server.stderr.readline())[0]
            while b'"health":"well"' not in urllib.request.urlopen(f"{url}/status.json").read():
                time.sleep(0.5)
            clients = [threading.Thread(target=be_busy, args=(url, stop)) for _ in range(20)]
            clients.append(threading.Thread(target=be_slow, args=(int(port), 200, stop)))
            for client in clients:
                client.start()
            # The probes have a process of their own, so that they do not wait for this one's threads.
            probes = json.loads(measure([sys.executable, __file__, "--probe", url]).output)
            stop.set()
            for client in clients:
                client.join()
            peak_kib = int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[0])
        finally:
            stop.set()
            server.terminate()
    return [
        print_target("/healthz, 95th percentile, ms", probes["/healthz"], "<=", 100),
        print_target("the first page, 95th percentile, ms", probes["/"], "<=", 500),
        print_target("peak memory, MiB", peak_kib * 1024 / MIB, "<=", memory_mib),
    ]


def probe(url: str) -> None:
    times: dict[str, list[float]] = {"/healthz": [], "/": []}
    for _ in range(100):
        time.sleep(0.2)
        for path, found in times.items():
            found.append(1000 * seconds_to_get(url + path))
    print(json.dumps({path: statistics.quantiles(found, n=20)[-1] for path, found in times.items()}))


def time_receipts(folder: Path, count: int) -> None:
    """Copies of one real receipt, of 1,000 tables over 300 days."""
    catalog, state = ["-c", str(folder / "catalog")], ["--state", str(folder / "state")]
    measure([PROGRAM, "demo", folder / "catalog", "--scale", "0.01"])
    measure([PROGRAM, "compact", "demo.clickstream_micro", "--yes", *catalog, *state])
    (original,) = (folder / "state/receipts").iterdir()
    text, now = original.read_text(), datetime.now(UTC)
    for n in range(count):
        name = f"{now - timedelta(days=300 * n / count):%Y%m%dT%H%M%S}000Z-{n:08x}"
        copy = text.replace(original.stem, name).replace("clickstream_micro", f"t{n % 1000}")
        original.with_stem(name).write_text(copy)
    print(f"\n{count:,} receipts")
    for label, arguments in [
        ("the newest", []),
        ("totals, the first time", ["--totals"]),
        ("totals", ["--totals"]),
        ("one table's", ["demo.t7"]),
    ]:
        run = measure([PROGRAM, "receipts", *arguments, *catalog, *state])
        print(f"  {label:30}{run.seconds:6.2f} s{run.peak_bytes / MIB:6.0f} MiB")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=5000)
    parser.add_argument("--memory-mib", type=int, default=256)
    parser.add_argument("--receipts", type=int, default=100_000)
    parser.add_argument("--probe", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.probe:
        probe(arguments.probe)
        return 0
    pin_cores()
    catalog = make_fleet(arguments.tables)
    with tempfile.TemporaryDirectory(dir=TABLES) as folder:
        met = time_site(catalog, folder, arguments.memory_mib)
        time_receipts(Path(folder), arguments.receipts)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
