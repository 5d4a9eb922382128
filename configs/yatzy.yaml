# The default recipe on Scandinavian Yatzy, whose card has two more boxes.
format: 1
rules: yatzy
steps: 7M
