"""The ways in: command line, HTTP API, console and Celery worker."""
