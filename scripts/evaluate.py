"""The same as `yahtzee evaluate`."""

import sys

from yahtzee_app.main import main

main(["evaluate", *sys.argv[1:]])
