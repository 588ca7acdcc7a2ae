"""The errors that are shown to users as they are."""


class UserError(Exception):
    """Something a user can put right. The message is a whole sentence that names the cause."""


class TableError(UserError):
    def __init__(self, file: str, cause: str, row: int | None = None) -> None:
        super().__init__(f"{file}{f', row {row}' if row else ''}: {cause}")
