"""The same as `yahtzee train`."""

import sys

from yahtzee_app.main import main

main(["train", *sys.argv[1:]])
