"""A bar that reports on a job."""

from PyQt5.QtWidgets import QFrame, QWidget

from rtsep.gui.state.jobs import Job
from rtsep.gui.state.session import Session
from rtsep.gui.widgets.controls import Button, Label, ProgressBar
from rtsep.gui.widgets.layout import fill, row


class JobBar(QFrame):
    """It stays after the job, with what there is to know about the result, until it is closed."""

    def __init__(self, window: QWidget, session: Session, job: Job) -> None:
        super().__init__(window)
        self._session, self.job = session, job
        self.message, self.progress = Label(wrap=True), ProgressBar("Exporting")
        self.cancel = Button("Cancel", self._cancel)
        self.progress.setFixedWidth(200)
        layout = row(self.message, self.progress, self.cancel)
        layout.setStretch(0, 1)
        fill(self, layout, 12, 3)
        job.failed.connect(self._fail)
        self.hide()

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self.progress.setVisible(self.job.running)
        self.show()
        self._refresh()

    def _refresh(self) -> None:
        self.cancel.setText("Cancel" if self.job.running else "Close")
        self.cancel.setAccessibleName(self.cancel.text())

    def _fail(self, error: Exception) -> None:
        self._cancel()
        self._session.failed.emit(error)

    def _cancel(self) -> None:
        self.job.cancel()
        self.hide()
        self._refresh()
