"""Qt's enumerations, untyped, because PyQt5's stubs give every member the type of `...`."""

from typing import Any

from PyQt5 import QtCore, QtGui, QtWidgets

Qt: Any = QtCore.Qt
LockError: Any = QtCore.QLockFile
MessageKind: Any = QtCore.QtMsgType
ColourRole: Any = QtGui.QPalette
ImageFormat: Any = QtGui.QImage
RenderHint: Any = QtGui.QPainter
Adjustment: Any = QtWidgets.QComboBox
Application: Any = QtWidgets.QApplication
EventKind: Any = QtCore.QEvent
Constraint: Any = QtWidgets.QLayout
Policy: Any = QtWidgets.QSizePolicy
StyledPart: Any = QtWidgets.QStyle
TrayReason: Any = QtWidgets.QSystemTrayIcon
Answer: Any = QtWidgets.QMessageBox

LEFT, RIGHT = Qt.AlignLeft | Qt.AlignVCenter, Qt.AlignRight | Qt.AlignVCenter
CENTRE = Qt.AlignCenter
