"""The same as `yahtzee watch`."""

import sys

from yahtzee_app.main import main

main(["watch", *sys.argv[1:]])
