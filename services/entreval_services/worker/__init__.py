"""The processes that run units: an embedded server's own, or Celery's."""
