import click


@click.command()
def export() -> None:
    raise click.UsageError("Not built yet.")
