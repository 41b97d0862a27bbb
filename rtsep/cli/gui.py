"""`rtsep gui`."""

import click

from rtsep.cli.terminal import complain, note
from rtsep.errors import RtsepError


@click.command()
@click.option("--hidden", is_flag=True, help="Start in the tray with the virtual microphone on.")
def gui(hidden: bool) -> None:
    """Open the window: see the sources, mix them, and teach new ones."""
    try:
        from rtsep.gui import app
        from rtsep.gui.desktop.instance import Instance
    except ImportError as error:
        raise RtsepError(
            f"Cannot open the window: Qt does not load ({error}); `rtsep live` runs in a terminal."
        ) from None
    application, instance = app.connect_to_display(complain), Instance()
    if not instance.claim():
        if not hidden:
            instance.request_showing()
        note("rtsep is already running.")
        return
    from rtsep.cli.meters import stop_signals  # only now, because it loads numba

    with stop_signals() as stop:
        app.run(application, instance, stop, hidden=hidden)
