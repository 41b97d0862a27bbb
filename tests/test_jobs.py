"""Work in a process of its own."""

import os
from functools import partial

import pytest
from window_user import user as user

from rtsep.gui.state.jobs import Job


def die(on_progress):
    on_progress("nearly", 0.5)
    os._exit(3)


class Fatal:
    """It ends the process that unpickles it, before that has its end of the pipe."""

    def __reduce__(self):
        return os._exit, (3,)


@pytest.mark.parametrize(("task", "progress"), [(die, [0.5]), (partial(die, Fatal()), [])])
def test_a_job_whose_process_dies_fails(user, qapp, task, progress):
    job, fractions, errors = Job(qapp), [], []
    job.progressed.connect(lambda _, fraction: fractions.append(fraction))
    job.failed.connect(errors.append)
    job.start(task)
    user.wait(lambda: not job.running)
    assert fractions == progress and "ended early" in str(*errors)
