"""Qt's enumerations, untyped, because PyQt5's stubs give every member the type of `...`."""

from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets

Qt: Any = QtCore.Qt
MessageKind: Any = QtCore.QtMsgType
ColourRole: Any = QtGui.QPalette
ImageFormat: Any = QtGui.QImage
RenderHint: Any = QtGui.QPainter
Adjustment: Any = QtWidgets.QComboBox
Constraint: Any = QtWidgets.QLayout
Policy: Any = QtWidgets.QSizePolicy
StyledPart: Any = QtWidgets.QStyle

LEFT, RIGHT = Qt.AlignLeft | Qt.AlignVCenter, Qt.AlignRight | Qt.AlignVCenter
CENTRE = Qt.AlignCenter
