"""`python -m sortal`, which is how `ray job submit` starts a command."""

import sys

from sortal.jobs.cli import main

sys.exit(main())
