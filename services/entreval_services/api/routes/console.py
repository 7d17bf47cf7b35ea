"""The web console, at the root."""

from entreval_services.console.site import blueprint

__all__ = ["blueprint"]
