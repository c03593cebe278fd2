"""`python -m fairform.server` is the `fairform` command, for when only the interpreter's path is known."""

from .cli import main

main()
