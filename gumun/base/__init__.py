"""What every package uses: errors, files, digests, checkpoints and text processing."""
