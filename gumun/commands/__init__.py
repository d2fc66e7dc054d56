"""The subcommands of `gumun`, a module for each subject."""
