"""The errors that users are meant to read."""

NO_SERVER = "No server is installed: run Fairform's installer, or `fairform setup`."


class RefusalError(Exception):
    """The input cannot be used. The message is one sentence that says what is wrong and what to do."""


class ServerError(Exception):
    """The server is missing, unreachable or has failed. The message is one sentence."""
