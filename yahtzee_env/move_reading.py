"""Read the move that a person or a language model wrote.

Only a reply's last line counts, or the JSON object that it ends with. Without its markup and its label, the
whole line must be one move. Anything else is refused. docs/language-models.md has the forms.
"""

import json
import re
import unicodedata
from collections import Counter
from contextlib import suppress

from yahtzee_env.boxes import NUMBERS, UPPER, Dice
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.rules import Rules
from yahtzee_env.support.parsing import PIPS, normalized, read_box, read_faces
from yahtzee_env.wording import all_dice

Move = str | Dice  # the name of the box to fill, or the dice to keep, sorted
Fields = tuple[tuple[str, object], ...]  # a JSON object, with any repeated keys

MAX_LINE = 200  # characters; a longer line is refused before a pattern can take long over it
_FORM = "End with one move alone on the last line: 'keep' and the dice to keep, or 'score' and a box."

_LABEL = (
    r"(?:(?:my|the|final|best|next)[ _])*"
    r"(?:move|answer|action|choice|decision|reply|response|output|result|solution|assistant)"
)
_THINKING = r"(?:think|thinking|thought|reasoning)"
# Code fences, the ends of displayed LaTeX, tags and end tokens. A line that has only these does not count.
_WRAPPING = re.compile(
    r"^[ \t]*+(?:```\w*+|~~~)(?=[ \t\r]*+(?:$|<))|\$\$|\\[\[\]]"
    rf"|(?:</?(?:{_LABEL}|b|i|em|strong|code|pre|p)>|</s>|<eos>|<pad>|<end_of_turn>"
    r"|<[|\uff5c][\w\u2581]{1,30}[|\uff5c]>)(?! *\d)",
    re.MULTILINE | re.IGNORECASE,
)
_MARKUP = r"\\(?:boxed|text(?:bf|tt|it)?|math(?:rm|bf|tt)|q?quad)\b|\\[ ,;()_]|[*_`${}\u2705\U0001f3b2]"
# A bullet or a heading's mark, a label, and words of intent. Each is optional.
_LEAD_IN = (
    r"(?:(?:[-+>\u2022]|#+|\d+[.)]) )*"
    rf"(?:{_LABEL}(?: is\b:?(?: to\b)?| ?[:=]| -) ?)*"
    r"(?:(?:i will|ill|i|lets) (?=keep|hold|score|re-?roll))?"
)
_NOTES = r"reason|explan|justif|rationale|analysis|thought|thinking|comment|note|why|confidence|points"
_ARGUMENTS = {"keep": ["dice"], "hold": ["dice"], "reroll": ["dice"], "score": ["box", "category"]}
_COUNTS = {"both": 2, "a pair of": 2} | {NUMBERS[count]: count for count in range(2, 7)}
_PLURALS = {word: box.face for box in UPPER for word in (box.name, f"{box.face}s")}


def read_move(text: object, rules: Rules, dice: Dice) -> Move:
    """The one move that `text` gives for these dice. Whether the move is legal is left to the caller."""
    if not isinstance(text, str):
        raise InputError(f"A move must be text, like 'keep {dice[-1]}', not {quoted(text)}.")
    answer = re.split(rf"</{_THINKING}>", text.lower())[-1]
    if re.search(rf"<{_THINKING}>", answer):
        raise InputError(f"The reply ends before its thinking does. {_FORM}")
    before, line = _last_line(_WRAPPING.sub(" ", re.sub("[\u200b\ufeff]", "", answer)).strip())
    is_cut_off = line.count("{") > line.count("}") or line.count('"') % 2 == 1
    words = "" if is_cut_off or len(line) > MAX_LINE else _plain(line)
    if re.match(r"(?:keep|hold|(?:re-?)?roll)(?![a-z])", words):
        return _keep(words, rules, dice)
    words = re.sub(r" ?\(\+?\d+(?: points)?\)$| for \d+ points$", "", words)
    if words.startswith("score ") and (name := "_".join(words.split()[1:])) in rules.boxes:
        return name  # a box of one's own may have a name like `in_a_row`
    box = re.fullmatch(r"(?:(score|fill|\d+ in):?(?: in)?(?: the)? )?([a-z\d -]+?)(?: box)?", words)
    if box and box[2] not in NUMBERS:  # `score four` may be points
        if box[1]:
            return read_box(box[2], rules.boxes)
        # A box alone is no move if it is a cheer, like `Yahtzee!`, or completes a line like `Keep:`.
        # Below other text, an unlabelled `sixes` may be dice.
        may_be_dice = before.strip() and box[2] in _PLURALS and not re.search(_LABEL, line)
        if not (
            "!" in line or may_be_dice or re.search(r"(?:keep|hold|roll)[:* ]*$", before[-MAX_LINE:].rstrip())
        ):
            with suppress(InputError):
                return read_box(box[2], rules.boxes)
    raise InputError(f"The reply does not end in one move. {_FORM}")


def _last_line(reply: str) -> tuple[str, str]:
    """Split a reply before its last line. A JSON object at its end is turned into that line."""
    for start in (0, reply.rfind("\n{") + 1):
        with suppress(ValueError, RecursionError):
            if isinstance(fields := json.loads(reply[start:], object_pairs_hook=tuple), tuple):
                return "", _json_as_line(fields)
    *before, line = reply.splitlines() or [""]
    return "\n".join(before), " ".join(line.split())


def _json_as_line(fields: Fields) -> str:
    """The line that an object like `{"action": "keep", "dice": [6, 6]}` stands for; empty if none."""
    given = [(key, value) for key, value in fields if value is not None and not re.search(_NOTES, key)]
    moves = [value for key, value in given if re.fullmatch(_LABEL, key)]
    others = [(key, value) for key, value in given if not re.fullmatch(_LABEL, key)]
    match moves, others:
        case [tuple(inner)], []:
            return _json_as_line(inner)
        case [str(move)], []:
            return move
        case [str(verb)], [(key, value)] if verb in _ARGUMENTS and key in (verb, *_ARGUMENTS[verb]):
            return f"{verb} {value}"
        case [], [(verb, value)] if verb in _ARGUMENTS:
            return f"{verb} {value}"
    return ""


def _plain(line: str) -> str:
    """A line without its markup, its label, any brackets around it, and its full stop."""
    # `6*2`, `6_2` and a raised 2 must not become a list of dice once their marks are gone.
    line = normalized("".join("^" if unicodedata.category(c) == "No" else c for c in line)).translate(PIPS)
    line = re.sub(r"(?<=\d) *[*_{][ *_{}]*(?=\d)", "--", re.sub("[\"'\u2018\u2019\u201c\u201d]", "", line))
    line = " ".join(re.sub(_MARKUP, " ", line).split())
    line = re.sub(rf"^{_LEAD_IN}|(?<!\.)\.$|!+$", "", line).strip()
    while line[:1] + line[-1:] in ("[]", "()", "<>"):
        line = re.sub(rf"^{_LEAD_IN}", "", line[1:-1].strip())
    return line.replace(" :", ":")


def _keep(words: str, rules: Rules, dice: Dice) -> Dice:
    """The dice that stay after `keep 6 6 6`, `reroll 1 1`, or `keep 6 6 6 and reroll 1 1`."""
    every_die = rf"everything|(?:{all_dice(rules)}|all|all the|all {len(dice)}(?= ))(?: dice)?"
    if re.fullmatch(rf"(?:re-?)?roll:? (?:{every_die})|(?:keep|hold):? ?(?:none|nothing|\[ ?\])", words):
        return ()
    if re.fullmatch(rf"(?:keep|hold):? (?:{every_die})", words):
        return dice
    if rolled := re.fullmatch(r"re-?roll:? (.+)", words):
        faces = Counter(_dice(rolled[1], dice))
        if not faces <= Counter(dice):
            raise InputError(f"Cannot reroll {quoted(rolled[1])}: there are no such dice. {_FORM}")
        return tuple((Counter(dice) - faces).elements())
    kept = re.fullmatch(r"(?:keep|hold):? ?(.*?)(?:(?:,| and|, and) (re-?roll .+))?", words)
    keep = _dice(kept[1] if kept else "", dice)
    if kept and kept[2] not in (None, "reroll the rest") and _keep(kept[2], rules, dice) != keep:
        raise InputError(f"The dice to keep and the dice to reroll do not fit together. {_FORM}")
    return keep


def _dice(words: str, dice: Dice) -> Dice:
    """The dice in a list like `6 6 6`, `[6, 6, 6]` or `the three sixes and a 1`, sorted."""
    if words[:1] + words[-1:] in ("[]", "()"):
        words = words[1:-1]
    groups = [_group(group.strip(), dice) for group in re.split(r",? and |,", words)]
    if not all(groups):
        raise InputError(f"Name each die to keep, as in 'keep {dice[-1]}', or write 'keep none'. {_FORM}")
    return tuple(sorted(face for group in groups for face in group))


def _group(words: str, dice: Dice) -> Dice:
    """The dice in `6 6`, `a 6`, `the 6s` or `two sixes`. There are none if the words are anything else."""
    if re.fullmatch(r"[\d ]+|\d(?:-\d){2,}", words):  # `1-4` may be a range
        return read_faces(words)
    if one := re.fullmatch(r"(a|one|the) ([1-6])", words):
        return () if one[1] == "the" and dice.count(int(one[2])) > 1 else (int(one[2]),)
    count, _, plural = re.sub(r"^(?:all )?(?:the |my )?", "", words).rpartition(" ")
    if plural not in _PLURALS:
        return ()
    return (_PLURALS[plural],) * (_COUNTS.get(count, 0) if count else dice.count(_PLURALS[plural]))
