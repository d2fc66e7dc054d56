"""Has DVC load gumun's changes to it, whoever starts it.

DVC has no plug-ins. So this file is installed as the module `_gumun_dvc`, which Python imports as
it starts (startup.pth), and which does nothing unless the program imports DVC.
"""

import sys


class _Finder:
    """Lets DVC load as usual, and then patches it."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "dvc":
            return None
        from importlib.util import find_spec

        sys.meta_path.remove(self)  # type: ignore[arg-type]
        if (spec := find_spec(name)) and spec.loader:
            load = spec.loader.exec_module

            def load_and_patch(module: object) -> None:
                load(module)  # type: ignore[arg-type]
                from gumun.flows.hook import patch

                patch()

            spec.loader.exec_module = load_and_patch  # type: ignore[method-assign]
        return spec


sys.meta_path.insert(0, _Finder())  # type: ignore[arg-type]
