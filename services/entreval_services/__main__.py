"""`python -m entreval_services` is the `entreval` command."""

from entreval_services.cli import main

if __name__ == "__main__":
    main()
