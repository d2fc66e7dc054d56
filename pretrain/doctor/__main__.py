"""The doctor with no workspace, and no library but torch's and transformers' own."""

import argparse
import sys

from gumun.base.errors import MISTAKE, GumunError
from gumun.pretrain.doctor.run import DEFAULT_PRESET, presets, run_doctor
from gumun.pretrain.presets import PRESETS
from gumun.pretrain.settings import ComputeSettings


def main() -> None:
    arguments = argparse.ArgumentParser("python -m gumun.pretrain.doctor", description=__doc__)
    arguments.add_argument("--preset", action="append", choices=PRESETS, help="may be repeated")
    arguments.add_argument("--device", choices=("auto", "cpu", "cuda"), default="auto")
    arguments.add_argument("--precision", choices=("auto", "bf16", "fp32"), default="auto")
    arguments.add_argument("--no-compile", action="store_true", help="do without torch.compile")
    options = arguments.parse_args()
    compute = ComputeSettings(
        device=options.device,
        precision=options.precision,
        compile=False if options.no_compile else "auto",
    )
    try:
        sys.exit(not run_doctor(presets(options.preset or [DEFAULT_PRESET]), compute))
    except GumunError as error:
        print(f"gumun: {error}", file=sys.stderr)
        sys.exit(MISTAKE)


if __name__ == "__main__":
    main()
