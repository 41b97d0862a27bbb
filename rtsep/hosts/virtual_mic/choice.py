"""The virtual microphone that suits this system."""

import sys

from rtsep.hosts.devices.listing import list_devices
from rtsep.hosts.virtual_mic.linux import ServerMic
from rtsep.hosts.virtual_mic.loopback import find_loopback
from rtsep.hosts.virtual_mic.mic import VirtualMic


def plan_virtual_mic() -> VirtualMic:
    """Nothing changes until it is entered."""
    return ServerMic() if sys.platform == "linux" else find_loopback(list_devices())
