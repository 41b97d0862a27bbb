"""What a call hears from the virtual microphone, in a word and in a sentence."""

from typing import Literal, NamedTuple

from rtsep.gui.state.session import Session
from rtsep.hosts.live import Live


class CallState(NamedTuple):
    word: Literal["off", "starting", "silent", "muted", "unfiltered", "on"]
    advice: str


def call_state(session: Session) -> CallState:
    switch, host, console = session.virtual_mic, session.host, session.console
    if not switch.on:
        invitation = "For a call, switch on Virtual microphone"
        return CallState("off", invitation if isinstance(host, Live) else "")
    if not switch.mic or switch.mic.outage:
        return CallState("starting", "The virtual microphone is not there yet")
    name = f"“{switch.mic.name}”"
    if session.input.kind != "device":
        return CallState("silent", f"{name} is silent until the input is a microphone")
    if not session.running:
        return CallState("silent", f"{name} is silent until you press Start")
    if not (isinstance(host, Live) and host.feeds_virtual_mic):
        return CallState("silent", f"{name} is silent until the input is ready")
    gains = console.audible_faders.gains(console.preset.sources)
    if not gains.any():
        return CallState("muted", f"{name} is muted")
    if gains.min() == gains.max():
        return CallState("unfiltered", f"{name} carries everything: no source is turned down")
    return CallState("on", f"In your call, choose the microphone {name}")
