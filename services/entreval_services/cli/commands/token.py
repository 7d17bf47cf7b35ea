"""Create, list and revoke the service's tokens."""

from pathlib import Path
from typing import Any

import click

from entreval.language import _
from entreval_services.cli.options import language_option, validated
from entreval_services.cli.serving import data_option, opened, show_table


@click.group("token", help=__doc__)
def command() -> None:
    pass


@command.command("create")
@data_option
@click.option(
    "--role",
    type=click.Choice(["admin", "analyst", "university"]),
    required=True,
    help="What its holder may do.",
)
@click.option("--institution", help="The university's code, for the role university.")
@click.option("--name", help="Who will hold it, for the audit trail.")
@click.option("--days", type=float, help="How long it lasts.  [default: 365]")
@language_option
def create(data: Path | None, **values: Any) -> None:
    """Print a new token, and nothing else. It is never shown again."""
    from entreval_jobs.service.access import OPERATOR
    from entreval_jobs.service.tokens import NewToken, create_token, has_tokens

    wanted = validated(NewToken, values)
    with opened(data, create=True) as service:
        # A mistyped folder starts a new installation, whose token the running service refuses.
        if not has_tokens(service):
            note = _(
                "This is the first token in {folder}. If your service keeps its data elsewhere, "
                "name that folder with --data.",
                folder=service.store.root,
            )
            click.echo(note, err=True)
        click.echo(create_token(service, OPERATOR, wanted).token)


@command.command("list")
@data_option
@language_option
def show(data: Path | None) -> None:
    """List the tokens, newest first."""
    from entreval_jobs.service.access import OPERATOR
    from entreval_jobs.service.tokens import TokenFilter, list_tokens

    with opened(data) as service:
        page = list_tokens(service, OPERATOR, TokenFilter())
        tokens = page.items
        while page.next is not None:
            page = list_tokens(service, OPERATOR, TokenFilter(cursor=page.next))
            tokens += page.items
    rows = [
        (one.id, one.name, one.role, one.institution, one.expires_at.date(), revoked)
        for one in tokens
        for revoked in [one.revoked_at and one.revoked_at.date()]
    ]
    show_table(["id", "name", "role", "institution", "expires", "revoked"], rows)


@command.command("revoke")
@click.argument("token_id", metavar="ID")
@data_option
@language_option
def revoke(token_id: str, data: Path | None) -> None:
    """Revoke the token with this id, at once."""
    from entreval_jobs.service.access import OPERATOR
    from entreval_jobs.service.tokens import revoke_token

    with opened(data) as service:
        revoke_token(service, OPERATOR, token_id)
    click.echo(_("Revoked {id}.", id=token_id))
