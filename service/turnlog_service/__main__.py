"""`python -m turnlog_service`, which is the `turnlog` command."""

from turnlog_service.cli import main

main()
