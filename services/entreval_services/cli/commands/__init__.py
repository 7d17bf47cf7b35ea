"""The subcommands that are not jobs. Each module here defines one, as `command`."""
