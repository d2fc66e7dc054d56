"""What gumun adds to the user's own `dvc` commands. Each part is imported only when it is due."""


def patch() -> None:
    from gumun.flows.dvc.patches import patch_commands

    patch_commands(_before_repro, _push_filter)


def _before_repro() -> None:
    from gumun.flows.workspace.upgrade import catch_up

    catch_up()


def _push_filter(repo: object) -> object:
    from gumun.flows.versions.push import PushFilter

    return PushFilter(repo)
