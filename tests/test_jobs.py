"""Work in a process of its own."""

import os
from functools import partial

import pytest

from rtsep.gui.desktop.application import find_qt_plugins
from rtsep.gui.state.jobs import Job

# Not through window_user, because each job would then import the whole window with this module.
os.environ["QT_QPA_PLATFORM"] = "offscreen"
find_qt_plugins()


def die(on_progress):
    on_progress("nearly", 0.5)
    os._exit(3)


class Fatal:
    """It ends the process that unpickles it, before that has its end of the pipe."""

    def __reduce__(self):
        return os._exit, (3,)


@pytest.mark.parametrize(("task", "progress"), [(die, [0.5]), (partial(die, Fatal()), [])])
def test_a_job_whose_process_dies_fails(qtbot, qapp, task, progress):
    job, fractions, errors = Job(qapp), [], []
    job.progressed.connect(lambda _, fraction: fractions.append(fraction))
    job.failed.connect(errors.append)
    job.start(task)
    qtbot.waitUntil(lambda: not job.running, timeout=240_000)
    assert fractions == progress and "ended early" in str(*errors)
