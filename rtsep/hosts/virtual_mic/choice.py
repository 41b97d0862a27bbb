"""The virtual microphone that suits this system."""

import sys

from rtsep.hosts.devices.portaudio import Device, list_devices
from rtsep.hosts.virtual_mic.linux import plan_server_mic
from rtsep.hosts.virtual_mic.loopback import find_loopback
from rtsep.hosts.virtual_mic.mic import VirtualMic


def plan_virtual_mic(source: Device) -> VirtualMic:
    """Checks that there can be one; nothing changes until it is entered."""
    plan = plan_server_mic if sys.platform == "linux" else find_loopback
    return plan(source, list_devices())
