"""GitHub's zip, once pip has unpacked it, has a small file in place of each link. Restore those."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RestoreLinks(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, object]) -> None:
        for folder in ("gumun", "flows/workspace/template"):
            for file in Path(self.root, folder).glob("*"):
                is_small = file.is_file() and not file.is_symlink() and file.stat().st_size < 100
                if is_small and (target := file.read_text("utf-8")).startswith("../"):
                    file.unlink()
                    file.symlink_to(target)
