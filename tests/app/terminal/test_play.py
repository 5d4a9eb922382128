"""`yahtzee play` through a pseudo-terminal of 80 by 24, read as a terminal would show it."""

import json
import os
import re
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from tests.support import DATA, played_out, table_of
from yahtzee_agents.tabletop.files import GameFile, saved_games
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.terminal.controls import BOX_KEYS, Controls
from yahtzee_app.terminal.screen import Size, screen
from yahtzee_app.terminal.seating import Request, agents_of

needs_terminal = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
SAMPLE = DATA / "game-format-1.json"


class Terminal:
    def __init__(self, child):
        import pyte

        self.child, self.screen, self.output = child, pyte.Screen(80, 24), ""
        self._stream = pyte.Stream(self.screen)

    @property
    def text(self):
        return "\n".join(self.screen.display)

    def press(self, keys, then):
        """Returns the match, once the screen has settled on it."""
        self.child.send(keys)
        deadline = time.monotonic() + 100
        while self._read() or not (found := re.search(then, self.text)):
            assert time.monotonic() < deadline, self.text
            assert self.child.isalive() or self._read() or re.search(then, self.text), self.output
        return found

    def leave(self, keys):
        """The exit code, and what is printed after the full screen."""
        import pexpect

        self.child.send(keys)
        self.child.expect(pexpect.EOF, timeout=100)
        self.child.close()
        printed = (self.output + self.child.before).rpartition("\x1b[?1049l")[2]
        return self.child.exitstatus, re.sub(r"\x1b\[[\d;?]*\w|\r", "", printed)

    def _read(self):
        import pexpect

        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            self._stream.feed(chunk := self.child.read_nonblocking(65536, 0.03))
            self.output += chunk
            return True
        return False


@pytest.fixture
def play(tmp_path):
    import pexpect

    @contextmanager
    def start(*arguments, cwd=tmp_path):
        command = ["-m", "yahtzee_app", "play", "--data", str(tmp_path), "--delay", "0", *map(str, arguments)]
        env = {k: v for k, v in os.environ.items() if k not in ("COLUMNS", "LINES")}
        env |= {"TERM": "xterm", "PYTHONUTF8": "1"}
        with pexpect.spawn(
            sys.executable, command, env=env, cwd=cwd, dimensions=(24, 80), encoding="utf-8"
        ) as child:
            child.delaybeforesend = None
            yield Terminal(child)

    return start


def only_game(folder):
    (game,), problems = saved_games(folder)
    assert problems == []
    return game


@pytest.mark.slow
@needs_terminal
def test_a_whole_game_with_a_quit_a_ctrl_c_and_continues(play, tmp_path, yahtzee):
    with play("human:Ana", "ppo", "--seed", 11) as terminal:
        terminal.press("", "Ana: Turn 1 of 13, to roll")
        terminal.press(" 24", r"2 held +3 +4 held")
        first = only_game(tmp_path).table.dice
        terminal.press(" ", r"1 roll left[\s\S]*2 held +3 +4 held")
        before, shown = only_game(tmp_path).table, terminal.text
        assert before.dice[1] == first[1]
        assert before.dice[3] == first[3]
        assert re.search(rf"m Chance +\({sum(before.dice)}\)", shown)
        code, printed = terminal.leave("q")
    assert code == 0
    assert "To continue: yahtzee play" in printed

    with play() as terminal:
        terminal.press("", r"Continue a game\?[\s\S]*turn 1/13  Ana 0, ppo 0")
        terminal.press("\r", "4 held")
        assert terminal.text == shown
        terminal.press("m", rf"Enter score {sum(before.dice)} in Chance")
        assert only_game(tmp_path).table.saved == before.saved
        terminal.press("\r", "Ana: Turn 2 of 13, to roll")
        terminal.press(" ", "2 rolls left")
        shown = terminal.text
        assert terminal.leave("\x03")[0] == 0

    with play("human:Ana", "ppo") as terminal:
        terminal.press("", "Continue a game")
        terminal.press("1", "2 rolls left")
        assert terminal.text == shown
        for turn in range(3, 14):
            terminal.press("\x1b[B\r", f"Ana: Turn {turn} of 13, to roll")
            terminal.press(" ", "2 rolls left")
        terminal.press("\x1b[B\r", "Enter review")
        code, review = terminal.leave("\r")
    game = only_game(tmp_path)
    totals = [card.total for card in game.table.game.cards]
    assert code == 0
    assert game.table.game.over is True
    score, luck, lost = re.search(
        r"Ana: (\d+) = 254.6 for perfect play (. \S+) luck - (\S+) given up", review
    ).groups()
    assert (
        int(score) == totals[0] == pytest.approx(254.6 + float(luck.replace(" ", "")) - float(lost), abs=0.2)
    )
    losses = [float(loss) for loss in re.findall(r"-(\d+\.\d)  Turn", review)]
    assert len(losses) == 5
    assert losses == sorted(losses, reverse=True)
    assert f"Points given up without hints: {lost} in your one game so far." in review
    replay = json.loads(yahtzee("watch", "--replay", game.path, "--json")[1])
    assert replay["scores"] == totals
    assert replay["regrets"][0] == pytest.approx(float(lost), abs=0.05)


@pytest.mark.slow
@needs_terminal
def test_real_dice_with_a_joker_the_coach_and_undo(play, tmp_path):
    with play("--real-dice", "--json", "human:[red]Jo") as terminal:
        terminal.press("", r"\[red\]Jo: Turn 1[\s\S]*Type the five dice")
        terminal.press("4 4 1\r", "That is 3 dice. Type five.")
        terminal.press("\x7f4,2,3\r", "2 rolls left")
        terminal.press("?", r"Best +Keep 4 4 4 [\s\S]*Ends in .*\d+%[\s\S]*Upper[\s\S]*Yours +Roll all five")
        terminal.press("123", r"Yours +Keep 4 4 4 +[\d.]+ +best")
        terminal.press(" 44\rll", r"Jo scored 50 in Yahtzee")
        terminal.press("44444\rm", r"five 4s must go in[\s\S]*Chance cannot take this joker")
        terminal.press("uu", r"l Yahtzee +\(50\)")
        code, printed = terminal.leave("q")
    result = json.loads(printed[printed.index("{") :])
    assert code == 0
    assert result["scores"] == [0]
    assert result["games"] == 0
    assert result["file"] == str(only_game(tmp_path).path)
    assert only_game(tmp_path).table.seats[0].hinted


@pytest.mark.slow
@needs_terminal
def test_an_agent_s_error_stops_the_game_which_continues_from_any_folder(play, tmp_path):
    code = (
        "def agent(p):\n    print('hm')\n    return p.legal_actions()[-1] + 1 // (len(p.open_boxes) {}) * 0"
    )
    (tmp_path / "mine.py").write_text(code.format("- 2"))
    with play("mine.py:agent", "--rules", "mini") as terminal:
        terminal.press("", "Turn 1 of 3, to roll")
        terminal.press(" aa", "Player: Turn 2 of 3, to roll")
        status, printed = terminal.leave(" bb")
    assert status == 2
    assert "Error: The agent raised ZeroDivisionError" in printed
    assert "Traceback" not in printed
    (tmp_path / "mine.py").write_text(code.format(""))
    sent = tmp_path / "sent.json"
    sent.write_bytes(only_game(tmp_path).path.read_bytes())
    with play("--resume", sent) as terminal:
        assert re.search("would run the code .* add --trust", terminal.leave("")[1])
    with play(cwd=DATA) as terminal:
        terminal.press("", "Continue a game")
        terminal.press("y", "Player: Turn 3 of 3, to roll")


@pytest.mark.slow
@needs_terminal
def test_a_quit_does_not_wait_for_a_slow_agent(play, tmp_path):
    code = (
        "import time\nagent = lambda p: time.sleep(9999 * (len(p.open_boxes) < 3)) or p.legal_actions()[-1]"
    )
    (tmp_path / "slow.py").write_text(code)
    with play("slow.py:agent", "human:\U0001f469\u200d\U0001f373", "--rules", "mini") as terminal:
        terminal.press("", r"agent scored[\s\S]*Space roll")
        terminal.press(" aa", "agent: Turn 2 of 3, 2 rolls left")
        assert "u200d" not in terminal.text
        assert terminal.leave("q")[0] == 0


def test_a_name_that_is_no_agent_may_have_been_meant_for_a_person(tmp_path):
    with pytest.raises(ValueError, match=r"Unknown agent 'Ana'.*write human:NAME"):
        agents_of(Table(Request.of(["Ana"], None, False, None).as_saved(0)), trust=False)
    with pytest.raises(ValueError, match=r"has learned the cards") as error:
        agents_of(Table(Request.of(["ppo"], "mini", False, None).as_saved(0)), trust=False)
    assert "human:NAME" not in str(error.value)


def test_a_small_window_says_so(tmp_path):
    controls = Controls(GameFile.new(tmp_path, table_of("Ana").saved), {})
    said = [
        ("Enlarge" in screen(controls, Size(*size, False))[-1]) for size in ((80, 24), (50, 24), (80, 12))
    ]
    assert said == [False, True, True]


def test_continuing_never_changes_the_dice_to_come(tmp_path):
    file = GameFile.new(tmp_path, Request().as_saved(seed=5))
    file.save(file.table.roll().hold([0]))
    assert GameFile.open(file.path).table.roll().dice == file.table.roll().dice


def test_a_person_on_a_seed_meets_the_dice_that_watch_shows(tmp_path, yahtzee):
    table = played_out(table_of("Ana", seed=3), "greedy")
    assert json.loads(yahtzee("watch", "greedy", "--seed", 3, "--json")[1])["scores"] == [
        table.game.card.total
    ]


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["official", "yatzy", "mini"])
@pytest.mark.parametrize("seats", [1, 2, 8])
def test_the_screen_fits_80_by_24_with_the_coach(tmp_path, preset, seats):
    names = [f"{'骰' * 18} {n}" for n in range(seats)]
    controls = Controls(GameFile.new(tmp_path, table_of(*names, rules=preset, seed=0).saved), {})
    for key in ("space", "?", "1", "down", "tab"):
        controls.press(key)
        lines = screen(controls, Size(80, 24, ascii_only=False))
        assert len(lines) <= 24
        assert max(line.cell_len for line in lines) <= 80
        assert any(line.plain.lstrip().startswith("Total") for line in lines)


@pytest.mark.parametrize(("rules", "rows"), [("maxi-yatzy", 29), ("upper,dice=2,rolls=5", 24)])
def test_any_dice_and_card_are_played_by_their_keys_and_fit_80_columns(tmp_path, rules, rows):
    controls = Controls(GameFile.new(tmp_path, table_of("Ana", rules=rules, seed=0).saved), {})
    game = controls.table.game
    for key in BOX_KEYS[: len(game.rules.boxes)]:
        for pressed in ("space", "6", "2", "space", key):
            controls.press(pressed)
        assert controls.table.held == ((1, 5) if game.rules.dice == 6 else (1,))
        lines = screen(controls, Size(80, rows, ascii_only=False))
        assert max(line.cell_len for line in lines) <= 80
        assert any(line.plain.lstrip().startswith("Total") for line in lines)
        assert not any("Enlarge" in line.plain for line in lines)
        controls.press("enter")
    assert GameFile.open(controls.file.path).table.game.over


def test_a_name_in_a_saved_game_cannot_drive_the_terminal(tmp_path, yahtzee):
    file = GameFile.new(tmp_path, table_of("\x1b[2J\n", "B", seed=0).saved)
    file.save(file.table.roll().score("chance"))
    lines = screen(Controls(file, {}), Size(80, 24, ascii_only=True))
    assert all(line.plain.isprintable() and line.plain.isascii() for line in lines)
    assert "\x1b" not in yahtzee("watch", "--replay", file.path)[1]


def test_only_unfinished_games_that_fit_the_arguments_are_offered():
    table = table_of("Player", "ppo", rules="yatzy", seed=0).with_seat(0, hinted=True)
    asked = [(None, None, False, None), (["ppo"], "yatzy", False, 0), (["greedy"], None, False, None)]
    asked += [(None, "official", False, None), (None, None, True, None), (None, None, False, 1)]
    assert [Request.of(*one).fits(table) for one in asked] == [True, True, False, False, False, False]
    assert not Request().fits(played_out(table_of("Ana", rules="mini")))


def test_an_unfinished_game_replays_as_far_as_it_went(yahtzee, tmp_path):
    code, out, _ = yahtzee("watch", "--replay", SAMPLE, "--gif", tmp_path / "game.gif")
    assert code == 0
    assert "Zoë (seat 1) scored 180" in out
    assert "not finished" in out
    assert "Winner" not in out
    result = json.loads(yahtzee("watch", "--replay", SAMPLE, "--json")[1])
    assert result["scores"] == [180, 30]
    assert result["winners"] == []
    assert result["illegal_moves"] == [0, 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["play"], "needs a terminal"),
        (["play", *["ppo"] * 8], "up to 8 seats, yours included, not 9"),
        (["play", "human:" + "x" * 21], "up to 20 characters"),
        (["play", "--resume", SAMPLE, "ppo"], "its own seats"),
        (["play", "--resume", "nowhere.json"], "Cannot read the saved game"),
        (["play", "--delay", "-1"], "--delay"),
        (["watch", "--replay", DATA / "log-format-1.jsonl"], "left as it is"),
        (["watch", "--replay", SAMPLE, "ppo"], "its own players"),
    ],
)
def test_a_mistake_is_one_line(yahtzee, arguments, message):
    code, _, error = yahtzee(*arguments)
    assert code == 2
    assert error.count("\n") == 1
    assert message in error
