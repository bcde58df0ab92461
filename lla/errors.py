"""The errors that a user can cause."""


class LlaError(Exception):
    """The input or an option is at fault. The message names the cause and the remedy."""
