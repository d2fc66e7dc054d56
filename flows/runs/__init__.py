"""The Prefect flows, their server and schedules, and the record of their runs."""
