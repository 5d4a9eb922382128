import pickle

from yahtzee_app.cli.flags import as_flag
from yahtzee_env.errors import Argument, InputError


def test_an_error_names_arguments_in_python_and_flags_in_the_command():
    cause = InputError("Use ", Argument("mask", False), " or ", Argument("rules", "yatzy"))
    error = pickle.loads(pickle.dumps(InputError("a{b}--c: ", cause, ", ", Argument("start_from", "ppo"))))
    assert str(error) == "a{b}--c: Use mask=False or rules='yatzy', start_from='ppo'"
    assert error.worded(as_flag) == "a{b}--c: Use --no-mask or --rules yatzy, --set start_from=ppo"
