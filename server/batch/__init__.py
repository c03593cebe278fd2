"""Many files in one run: what is asked, doing one job, keeping its result, and the report."""
