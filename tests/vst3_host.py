"""The least of a VST3 host, for what pedalboard cannot do: stems' buses and automation curves."""

import ctypes
import sys
import uuid
from ctypes import CFUNCTYPE, POINTER, byref, c_double, c_int32, c_uint64, c_void_p

import numpy as np

COMPONENT, PROCESSOR, CONTROLLER = (
    "E831FF31-F2D5-4301-928E-BBEE25697802",
    "42043F99-B7DA-453C-A569-E79D9AAEC33D",
    "DCD7BBE3-7742-448D-A874-AACC979C759E",
)
SPEAKERS = {0: 0, 1: 1 << 19, 2: 0x3, 6: 0x3F}


def _id(text):
    return uuid.UUID(text).bytes_le if sys.platform == "win32" else uuid.UUID(text).bytes


def _struct(**fields):
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


Setup = _struct(mode=c_int32, sample_type=c_int32, most_frames=c_int32, rate=c_double)
Bus = _struct(channels=c_int32, silent=c_uint64, buffers=POINTER(c_void_p))
BusInfo = _struct(head=c_int32 * 3, name=ctypes.c_uint16 * 128, tail=c_int32 * 2)
Block = _struct(counts=c_int32 * 5, inputs=POINTER(Bus), outputs=POINTER(Bus), rest=c_void_p * 5)


def call(interface, index, *arguments, result=c_int32):
    """The function at `index` of its table. Arguments are as ctypes converts them unasked."""
    table = ctypes.cast(interface, POINTER(POINTER(c_void_p)))[0]
    function = CFUNCTYPE(result)(table[index])
    function.argtypes = None
    return function(interface, *arguments)


class _Interface:
    """One that the plugin calls. Its table has nothing for the first three, which count uses."""

    def __init__(self, *functions):
        self._functions = functions
        self._table = (c_void_p * 6)(0, 0, 0, *(ctypes.cast(x, c_void_p) for x in functions))
        self._pointer = ctypes.pointer(self._table)
        self.address = ctypes.addressof(self._pointer)


def _constant(value):
    return CFUNCTYPE(c_int32, c_void_p)(lambda _: value)


def _curve(parameter, points):
    @CFUNCTYPE(c_int32, c_void_p, c_int32, POINTER(c_int32), POINTER(c_double))
    def point(_, index, frame, value):
        frame[0], value[0] = points[index]
        return 0

    return _Interface(_constant(parameter), _constant(len(points)), point)


def _changes(automation):
    curves = [_curve(*each) for each in automation.items()]
    find = CFUNCTYPE(c_void_p, c_void_p, c_int32)(lambda _, index: curves[index].address)
    return _Interface(_constant(len(curves)), find)


def _bus(rows, channels):
    """With no rows, it is a bus that is switched off."""
    addresses = [] if rows is None else [row.ctypes.data for row in rows]
    return Bus(channels, 2**64 - 1, (c_void_p * channels)(*addresses))


class Plugin:
    def __init__(self, library):
        find = ctypes.CDLL(str(library)).GetPluginFactory
        find.restype = c_void_p
        factory, info = c_void_p(find()), ctypes.create_string_buffer(116)
        call(factory, 5, 0, info)
        self.class_id = info.raw[:16]
        self.component, self.processor, self.controller = c_void_p(), c_void_p(), c_void_p()
        assert call(factory, 6, self.class_id, _id(COMPONENT), byref(self.component)) == 0
        assert call(self.component, 0, _id(PROCESSOR), byref(self.processor)) == 0
        assert call(self.component, 0, _id(CONTROLLER), byref(self.controller)) == 0

    def outputs(self):
        """Each one's name and channels."""
        infos = [BusInfo() for _ in range(call(self.component, 7, 0, 1))]
        for index, info in enumerate(infos):
            call(self.component, 8, 0, 1, index, byref(info))
        return [(bytes(x.name).decode("utf-16-le").rstrip("\0"), x.head[2]) for x in infos]

    def arrange(self, channels, outputs):
        wanted = (c_uint64 * len(outputs))(*map(SPEAKERS.get, outputs))
        return not call(
            self.processor, 3, byref(c_uint64(SPEAKERS[channels])), 1, wanted, len(outputs)
        )

    def start(self, rate):
        refused = call(self.processor, 7, byref(Setup(0, 0, 1 << 20, rate)))
        call(self.component, 11, 1)
        call(self.processor, 8, 1)
        return not refused

    def value_of(self, text, parameter=0):
        value, wide = c_double(), f"{text}\0".encode("utf-16-le")
        refused = call(self.controller, 11, parameter, wide, byref(value))
        return None if refused else value.value

    def prepare(self, rows, outputs, automation=None):
        """`rows` are float32 (channels, frames). Returns the call that processes them."""
        counts = [channels for _, channels in self.outputs()]
        buses = (Bus * len(counts))(*map(_bus, outputs, counts))
        changes = _changes(automation or {})
        block = Block(
            (0, 0, rows.shape[1], 1, len(counts)), (Bus * 1)(_bus(rows, len(rows))), buses
        )
        block.rest[0] = changes.address

        def process(keep=(rows, outputs, changes)):
            assert call(self.processor, 9, byref(block)) == 0
            assert not any(bus.silent for bus in buses)

        return process

    def process(self, audio, automation=None, off=()):
        """From (frames, channels) to the same for each output. The mix is made in place."""
        rows = np.array(audio.T, np.float32, order="C")
        outputs = [
            None if index in off else np.full((channels, len(audio)), np.nan, np.float32)
            for index, (_, channels) in enumerate(self.outputs())
        ]
        if len(outputs[0]) == len(rows):
            outputs[0] = rows
        self.prepare(rows, outputs, automation)()
        return [each if each is None else each.T for each in outputs]

    def __del__(self):
        for interface in (self.controller, self.processor, self.component):
            call(interface, 2)
