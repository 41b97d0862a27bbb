"""The `rtsep` command."""

import logging
import signal
import sys

import click

from rtsep import __version__
from rtsep.cli.align import align
from rtsep.cli.autostart import autostart
from rtsep.cli.bench import bench
from rtsep.cli.demo import demo
from rtsep.cli.eval import eval_command
from rtsep.cli.export import export
from rtsep.cli.gui import gui
from rtsep.cli.learn import learn
from rtsep.cli.listings import devices, methods, presets
from rtsep.cli.live import live
from rtsep.cli.pipe import pipe
from rtsep.cli.separate import separate
from rtsep.cli.terminal import complain, note, write_any_name
from rtsep.errors import OUT_OF_MEMORY, RtsepError


@click.group(
    commands=[
        gui,
        demo,
        learn,
        live,
        pipe,
        separate,
        align,
        eval_command,
        export,
        devices,
        autostart,
        methods,
        presets,
        bench,
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="rtsep")
@click.pass_context
def cli(context: click.Context) -> None:
    """Split live audio into its sources, after a few seconds of each as an example.

    With no command, the window opens. `rtsep demo` needs no microphone and no screen.
    """
    if not context.invoked_subcommand:
        context.invoke(gui)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        note(record.getMessage())


def _interrupt(number: int, _frame: object) -> None:
    signal.signal(number, signal.SIG_IGN)  # a closing terminal and its shell each send one
    raise KeyboardInterrupt


def run() -> None:
    """Every mistake ends in one line on standard error, and a non-zero exit."""
    write_any_name()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # nohup
        signal.signal(signal.SIGHUP, _interrupt)
    logging.getLogger("rtsep").addHandler(_Notes())
    try:
        sys.exit(cli.main(prog_name="rtsep", standalone_mode=False))
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "rtsep"
        complain(f"{error.format_message()} See `{command} --help`.")
        sys.exit(2)
    except RtsepError as error:
        complain(str(error))
        sys.exit(1)
    except MemoryError:
        complain(OUT_OF_MEMORY)
        sys.exit(1)
    except click.Abort:
        sys.exit(130)
