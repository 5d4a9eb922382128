"""A full screen that answers single keys, by prompt_toolkit."""

import asyncio
import io
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout

from prompt_toolkit.application import Application, create_app_session
from prompt_toolkit.formatted_text import ANSI
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys
from prompt_toolkit.layout import FormattedTextControl, Layout, Window
from prompt_toolkit.output import create_output
from rich.console import Console
from rich.text import Text

from yahtzee_app.terminal.controls import Controls
from yahtzee_app.terminal.screen import Size, screen
from yahtzee_env.errors import InputError
from yahtzee_env.support.parsing import normalized

App = Application[str | None]

KEY_NAMES = {"c-m": "enter", "c-j": "enter", "c-i": "tab", "c-h": "backspace", " ": "space"}
QUIT = ("q", "c-c", "c-d", "<sigint>")
ESCAPE_SECONDS = 0.05  # to tell Esc from the start of an arrow key


def require_terminal() -> None:
    if not (sys.stdin and sys.stdin.isatty() and (sys.stdout.isatty() or sys.stderr.isatty())):
        raise InputError("play needs a terminal to read keys from. In a browser, use: yahtzee serve")


def ask(lines: Sequence[Text], answers: Collection[str], on_stderr: bool) -> str | None:
    """Show some lines, and return the first of these keys to be pressed, or None for a quit."""

    def press(app: App, key: str) -> None:
        if key in answers:
            app.exit(result=key)

    return _run(lambda size: lines, press, on_stderr)


def sit_down(controls: Controls, delay: float, on_stderr: bool) -> None:
    """Play until a quit, or Enter at the end. An agent's error ends it too."""
    pressed = asyncio.Event()

    def press(app: App, key: str) -> None:
        if controls.table.game.over and key == "enter":
            app.exit()
        else:
            controls.press(key)
            pressed.set()

    async def agents(app: App) -> None:
        try:
            while True:
                await controls.play_agents(delay, app.invalidate)
                pressed.clear()
                await pressed.wait()
        except Exception as error:
            app.exit(exception=error)

    def begin(app: App) -> None:
        app.create_background_task(agents(app))

    _run(lambda size: screen(controls, size), press, on_stderr, begin)


def _run(
    draw: Callable[[Size], Sequence[Text]],
    press: Callable[[App, str], None],
    on_stderr: bool,
    begin: Callable[[App], None] = lambda app: None,
) -> str | None:
    stream = sys.stderr if (on_stderr and sys.stderr.isatty()) or not sys.stdout.isatty() else sys.stdout
    output = create_output(stream)
    bindings = KeyBindings()
    paint = Console(file=stream, force_terminal=True, color_system="standard", legacy_windows=False)

    def content() -> ANSI:
        rows, columns = output.get_size()
        with paint.capture() as captured:
            paint.print(Text("\n").join(draw(Size(columns, rows, paint.options.ascii_only))), soft_wrap=True)
        return ANSI(captured.get().rstrip("\n"))

    @bindings.add(Keys.Any, eager=True)
    def on_key(event: KeyPressEvent) -> None:
        key = event.key_sequence[0].key
        name = key.value if isinstance(key, Keys) else normalized(key) or key
        for part in normalized(event.data) if key is Keys.BracketedPaste else [name]:
            if event.app.is_done:
                return
            if part in QUIT:
                event.app.exit()
            else:
                press(event.app, KEY_NAMES.get(part, part))

    # The library binds the named keys itself, and its bindings would win over the one above.
    for named in (*QUIT[1:], "c-m", "c-j", "c-i", "c-h", "up", "down", "escape", Keys.BracketedPaste):
        bindings.add(named, eager=True)(on_key)
    with create_app_session(output=output), _printing_later():
        window = Window(FormattedTextControl(content, show_cursor=False), wrap_lines=False)
        app: App = Application(Layout(window), key_bindings=bindings, full_screen=True)
        app.ttimeoutlen = ESCAPE_SECONDS
        try:
            return app.run(pre_run=lambda: begin(app))
        except EOFError:  # the terminal has gone
            return None


@contextmanager
def _printing_later() -> Iterator[None]:
    """Hold back what a user's agent prints until the full screen has closed, since it would garble that."""
    printed = io.StringIO()
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            yield
    finally:
        sys.stderr.write(printed.getvalue())
