"""The machine around a workspace: git, locks, processes, the hub and files of metrics."""
