"""One HTML file that needs nothing else: tables, box plots, spectrograms and players."""

from datetime import date
from functools import partial
from operator import attrgetter

import jinja2

from rtsep.evaluation import boxes, excerpts
from rtsep.evaluation.measures import CEILING_DB, MEASURES, written
from rtsep.evaluation.results import Results, counted, grouped, some_of

# The page stays small however much was scored. JSON and CSV hold everything.
_MOST = {"sets": 24, "sources": 16, "rows": 300, "notes": 50, "dots": boxes.MOST_DOTS}


def html_report(results: Results, gallery: excerpts.Gallery, folder_name: str) -> bytes:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": counted, "some_of": some_of, "written": written}
    page = environment.get_template("report.html").render(
        results=results,
        gallery=gallery,
        folder_name=folder_name,
        today=date.today(),
        panel=partial(boxes.panel, most_sources=_MOST["sources"]),
        by_source=partial(grouped, key=attrgetter("source")),
        excerpts=excerpts,
        measures=MEASURES,
        ceiling_db=CEILING_DB,
        most=_MOST,
    )
    return page.encode(errors="backslashreplace")
