from typing import Any

from apps.ops.base import QuestionFileCommand


class Command(QuestionFileCommand):
    help = "Import a file of questions: all of it or, if a row is at fault, none."

    def handle(self, *args: Any, **options: Any) -> None:
        imported = self.import_file(options)
        if options["json"]:
            self.print_json({"questions": imported.size, "unanswerable": imported.unanswerable})
        else:
            self.stdout.write(f"Set           {imported.name}\nProject       {imported.project.name}")
            self.stdout.write(f"Questions     {imported.size:,}\nUnanswerable  {imported.unanswerable:,}")
