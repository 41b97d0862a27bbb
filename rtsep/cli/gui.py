"""`rtsep gui`."""

import click

from rtsep.cli.terminal import complain
from rtsep.errors import RtsepError


@click.command()
def gui() -> None:
    """Open the window: see the sources, mix them, and teach new ones."""
    try:
        from rtsep.gui import app
    except ImportError as error:
        raise RtsepError(
            f"Cannot open the window: Qt does not load ({error}); `rtsep live` runs in a terminal."
        ) from None
    application = app.connect_to_display(complain)
    from rtsep.cli.meters import stop_signals  # only now, because it loads numba

    with stop_signals() as stop:
        app.run(application, stop)
