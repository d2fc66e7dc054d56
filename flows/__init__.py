"""Params, workspaces, the DVC stages, and the Prefect flows that run them."""
