"""The HTTP service, its worker process and the command line."""
