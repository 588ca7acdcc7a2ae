"""The one kind of error that is shown to users as it is."""


class UserError(Exception):
    """Something a user can put right. The message is a whole sentence that names the cause."""
