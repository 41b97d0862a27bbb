"""`rtsep autostart`."""

import click

from rtsep.cli.terminal import say


@click.command()
@click.argument("state", type=click.Choice(["on", "off"]), required=False)
def autostart(state: str | None) -> None:
    """Start the virtual microphone at every login, or say whether that is on.

    The window starts hidden, with the microphone, the preset and the mix that it last had.
    """
    from rtsep.gui.desktop import autostart as login

    if state:
        login.switch(state == "on")
    if login.is_on():
        say(f"rtsep starts at login, from {login.place()}.")
        say("It takes the microphone, the preset and the mix that its window last had.")
    else:
        say("rtsep does not start at login.")
