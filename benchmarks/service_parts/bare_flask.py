"""The peer for a cached result: one SQL token lookup with psycopg, and one Redis GET."""

import hashlib
import logging
import sys
import threading

import psycopg
import redis
import waitress
from flask import Flask, Response, abort, request

from entreval_services.settings import load_settings

app, local, settings = Flask(__name__), threading.local(), load_settings()
cache = redis.Redis.from_url(settings.redis_url(settings.cache_url))


@app.get("/api/v1/jobs/<job_id>/result")
def result(job_id: str) -> Response:
    if not hasattr(local, "db"):
        password = settings.password("postgres")
        local.db = psycopg.connect(settings.database_url, password=password, autocommit=True)
    digest = hashlib.sha256(request.headers["Authorization"].split()[1].encode()).hexdigest()
    if not local.db.execute("SELECT role FROM tokens WHERE digest = %s", (digest,)).fetchone():
        abort(401)
    return Response(cache.get(job_id), content_type="application/json")


if __name__ == "__main__":
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.serve(app, host="127.0.0.1", port=int(sys.argv[1]), threads=settings.http_threads)
