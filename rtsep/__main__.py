from rtsep.cli.main import run

run()
