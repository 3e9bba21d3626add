"""`invoiceflow import_table`: import a CSV or XLSX file."""

from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from extraction.values.dates import DateOrder
from reviews.imports.formats.cells import TableNotation
from reviews.imports.formats.tables import ENCODINGS
from reviews.imports.services import imports
from reviews.management import base


class Command(base.Command):
    help = "Import a table from a CSV or XLSX file: every row, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("table", choices=list(imports.IMPORTERS))
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("--preview", action="store_true", help="show each row as read; import nothing")
        parser.add_argument(
            "--user", metavar="NAME", help="the importing user, who then cannot verify its bank accounts"
        )
        parser.add_argument(
            "--date-order", choices=list(map(str, DateOrder)), help="for dates such as 05/03/26"
        )
        parser.add_argument(
            "--decimal-mark", choices=[".", ","], metavar="MARK", help="for amounts such as 1.234"
        )
        parser.add_argument("--encoding", choices=list(ENCODINGS), help="of a CSV file that is not Unicode")

    def handle(self, *args: Any, **options: Any) -> None:
        path, order = options["file"], options["date_order"]
        actor = base.get_active_user(options["user"]) if options["user"] else None
        notation = TableNotation(
            order and DateOrder(order), options["decimal_mark"] or "", options["encoding"] or ""
        )
        try:
            file = path.open("rb")
        except OSError as error:
            raise CommandError(f"{path} cannot be read: {error.strerror}.") from error
        with file:
            batch = imports.upload(table=options["table"], file=file, name=path.name, actor=actor)
        if options["preview"]:
            report = imports.preview(batch=batch, notation=notation, actor=actor)
            self._print_preview(report)
        else:
            report = imports.run(batch=batch, notation=notation, actor=actor)
        label = imports.IMPORTERS[batch.table].label + " (preview)" * options["preview"]
        self.stdout.write("\n".join([f"{label}: {report.summary}.", *report.remarks]))

    def _print_preview(self, report: imports.ImportReport) -> None:
        for record, result in report.rows:
            self.stdout.write(f"{result:<10}" + " | ".join(map(str, record.values.values())))
        for problem in report.problems[1:]:
            self.stdout.write(problem)
        if report.problems:
            raise CommandError(report.problems[0])
