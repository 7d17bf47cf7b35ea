"""A cached result, against a bare Flask route with one SQL token lookup and one Redis GET."""

import re
import socket
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.harness import Figure, peer, record
from benchmarks.service_parts.clusters import beside, cluster, run_job
from scripts.cluster import HOST, free_ports
from tests.service.trace import until

SECONDS, ROUNDS = 1.5, 4


def hammer(port: int, request: bytes, expected: bytes) -> int:
    """A client this plain leaves the processor to the server."""
    answered, deadline = 0, time.perf_counter() + SECONDS
    with socket.create_connection((HOST, port)) as connection:
        while time.perf_counter() < deadline:
            connection.sendall(request)
            answer = connection.recv(2**16)
            if not re.match(rb"HTTP/1.1 200", answer):
                raise RuntimeError(answer)
            while not answer.endswith(expected):
                answer += connection.recv(2**16)
            answered += 1
    return answered


def rate(port: int, request: bytes, expected: bytes, clients: int) -> float:
    with ThreadPoolExecutor(clients) as pool:
        return sum(pool.map(lambda _at: hammer(port, request, expected), range(clients))) / SECONDS


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def measure() -> list[Figure]:
    figures, [bare] = [], free_ports(1)
    with cluster() as server, beside(server, "benchmarks.service_parts.bare_flask", str(bare)):
        api = server.client()
        job = run_job(api)["id"]
        content = api.get(f"/jobs/{job}/result").content
        with server.redis("cache") as cache:
            cache.set(job, content)
        until(lambda: listens(bare))
        request = (
            f"GET /api/v1/jobs/{job}/result HTTP/1.1\r\nHost: {HOST}\r\n"
            f"Authorization: Bearer {api.token}\r\n\r\n"
        ).encode()
        for clients, who in ((1, "one client"), (8, "eight clients")):
            rounds = [
                [rate(port, request, content, clients) for port in (bare, server.ports["api"])]
                for _round in range(ROUNDS)
            ]
            theirs, ours = map(max, zip(*rounds, strict=True))
            figures.append(
                Figure(
                    f"A cached result of {len(content) / 1000:.0f} kB, {who}",
                    peer("flask", "bare route"),
                    f"{theirs:,.0f} a second",
                    f"{ours:,.0f} a second",
                    f"{ours / theirs:.2f}× the rate",
                    "0.5×",
                    ours / theirs >= 0.5,
                    lost=ours < theirs,
                )
            )
    return figures


def main() -> None:
    method = (
        "`GET /jobs/ID/result` over kept-alive connections, the best of four alternating rounds. "
        "Both run in waitress with eight threads, on the same PostgreSQL and Redis. The bare route "
        "keeps a psycopg connection in each thread. entreval also checks who owns the job, and "
        "counts the request for Prometheus."
    )
    record("service_cache", "A cached result", method, measure())


if __name__ == "__main__":
    main()
