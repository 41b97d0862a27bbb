import click


@click.command()
def pipe() -> None:
    raise click.UsageError("Not built yet.")
