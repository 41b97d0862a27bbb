import click


@click.command()
def gui() -> None:
    raise click.UsageError("Not built yet.")
