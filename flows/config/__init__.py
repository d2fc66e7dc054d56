"""What a workspace is told: its layout, params.yaml, the table of stages and their revisions."""
