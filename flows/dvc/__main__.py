"""`dvc`, with gumun's patches however gumun was put on the path."""

import sys

from dvc.cli import main

from gumun.flows.dvc.patches import patch_dvc

patch_dvc()
sys.exit(main())
