"""The move that a person or a language model wrote.

A reply that is one command, like `hold 666` or `Full House`, is read as that. Any other is cut into
sentences. A sentence *states* a move if it has one, with only known words of intent before it, at most a
reason after it, and no word of doubt. Other sentences are reasoning, whatever moves they mention. All the
stated moves must be the same, and nothing after the last may take it back.

Reading takes linear time: the patterns see single spaces only, and their long repeats never backtrack.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from yahtzee_env.boxes import UPPER, Dice
from yahtzee_env.errors import InputError, quoted
from yahtzee_env.rules import PRESETS, Rules
from yahtzee_env.support.parsing import PIPS, box_spellings, normalized, read_box, read_faces

Move = str | Dice  # the name of the box to fill, or the dice to keep, sorted

_FORM = "End with one move: 'keep' and the dice to keep, or 'score' and a box."


def _any_of(words: str) -> str:
    """A pattern for any one of these words."""
    return rf"(?:{'|'.join(words.split())})\b"


_NUMBERS = {"one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6}
_COUNTS = _NUMBERS | {"a": 1, "both": 2, "pair of": 2, "a pair of": 2, "2": 2, "3": 3, "4": 4, "5": 5}
_PLURALS = {plural: box.face for box in UPPER for plural in (box.name, f"{box.face}s")}
_FACES = _PLURALS | {str(box.face): box.face for box in UPPER}

# Dice are lists like `6 6 6`, or groups like `the three sixes`, joined by commas or `and`.
_DICE_WORD = _any_of(rf"\d+ all both pair {' '.join([*_NUMBERS, *_PLURALS])}")
_BETWEEN_DICE = rf"(?:[ ,:&()\[\]]|(?<=\d)[-/]|{_any_of('and the my a of')}){{0,12}}"
_DICE = rf"(?:{_BETWEEN_DICE}{_DICE_WORD})++"
_ALL_DICE = (
    r"(?:everything|all(?: of)?(?: the| my)?(?: five| 5| six dice| 6 dice)?(?: dice| them)?"
    r"(?= ?[^\w ]|$| [^\d\W]{2,}))"
)
_ALL = rf"{_ALL_DICE}(?! (?:of|the|my|others?|remaining|{'|'.join([*_NUMBERS, *_PLURALS])})\b)"
_BOX = "%BOX%"  # in the patterns, this stands for the name of any box; `_with_boxes` fills it in
# A move, wherever it appears. `rolled` names the dice to roll, which only serves to check those to keep.
_MOVE = (
    rf"\b(?:(?:keep|hold)(?:ing)?\b(?: only| just| on ?to)?"
    rf"(?:[ :]+(?:(?P<none>none|nothing|no dice|\[\])|(?P<all>{_ALL}))|(?P<kept>{_DICE}))"
    rf"|(?:re-?)?roll (?P<again>{_ALL})"
    rf"|(?:re-?|and )roll(?P<rolled>{_DICE})(?! (?:dic?e|other|remaining|more))"
    rf"|(?:(?:scor(?:e|ing)|fill(?:ing)?)\b:?(?: (?:it|this|them|\d+(?: points)?))?(?: in| as| under| for)?"
    rf"|\d+ in)(?: the| a| my)? (?P<box>{_BOX})(?: box| category)?)"
)

# What may stand around a stated move. Words like `could` and `not` are left out, so they make it reasoning.
_LABEL = _any_of("move answer action choice decision reply response recommendation assistant")
_INTENT = _any_of(
    "i ill im id we you am will would should must shall going gonna want like have to lets let us me go "
    "ahead with and choose decided? recommend suggest think be is its it heres here my the this best "
    "optimal final next play option so but thus therefore ok okay sure now just simply definitely"
)
_LEAD_IN = rf"(?:(?:{_LABEL}|{_INTENT})[ :=-]*+)*+"
_BEFORE_MOVE = re.compile(rf"(?:.*, ?)?{_LEAD_IN}")
_BEFORE_GERUND = re.compile(rf"\b{_any_of('im am be recommend suggest is')} $")
_REASON = _any_of("because since for which hoping aiming going trying now here please")
_AFTER_MOVE = (
    rf"[ ,:)\]]*+(?:$|{_REASON}|as (?!well)|to [a-z]|(?:and )?(?:(?:re-?)?roll|go|try|hope|aim|get))"
    r"|[ ,:(-]*+(?:\+\d|(?:with )?\d+ (?:points?|pts)\b|\d\d+\)?$)"
    rf"|[)\]]? ?(?:\(|- )(?!{_any_of('or and plus with except')}|{_BOX}|{_DICE})[a-z]"
)
# Words that claim the number before them, as in `keep 6 6 6, 1 roll left`. That 1 is no die.
_ABOUT_THE_NUMBER = re.compile(
    r" (?:to |for |get )?(?:(?:re-?)?roll(?:ed)?|try|go)(?: again)?"
    r"(?:\W*$| ?[,(]| (?:left|remain|more|to go))"
)
# A bare box or a bare `roll` is a move only as a whole sentence, or after a label.
_LONE_MOVE = (
    rf"(?:{_LEAD_IN}(?<=[:=] )|(?:(?:{_INTENT})[ ,]*+)*+{_LABEL} is )?"
    rf"(?:(?P<box>{_BOX})(?: \(\+\d+\))?|(?:re-?)?roll),?"
)
# The start of a sentence that means to give a move, whether or not it can be read.
_ATTEMPT = re.compile(rf"{_LEAD_IN}{_any_of('keep hold score fill take')}|{_LEAD_IN}(?<=: )(?:re-?)?roll")
_DOUBT = re.compile(
    rf"\?|~~|\.\.\.|^or\b|^(?:and|plus){_DICE}|^[^a-z]*$|\bno\b(?! (?:dice|more|(?:re-?)?rolls))|\b"
    + _any_of(
        "not never nope cannot dont wont avoid if unless maybe perhaps either otherwise but however "
        "instead actually wait oops sorry alternatively alternative example later then bad worse worst "
        r"wrong mistake illegal better correction scratch second\sthoughts? (?:next|last)\sturn"
    )
)
# The end of a line that runs on into the next, as in `keep 6 6 6 or`.
_LEFT_HANGING = re.compile(
    rf"\b(?:or|and|then|vs|{_any_of('not never cannot avoid dont')}(?: \w+){{0,2}})[ ,:]*$"
)

_MARKUP = re.compile(
    r"</?\w+>|```\w+$"  # tags, and a code fence's language
    r"|\\[a-z]+|\\[()\[\]]"  # LaTeX
    r"|[*_`\"{}$\u2018\u201c\u201d]"  # emphasis and quotes
    r"|[\N{GAME DIE}\N{WHITE HEAVY CHECK MARK}\N{THUMBS UP SIGN}]",
    re.MULTILINE,
)
_LIST_MARK = re.compile(r"(?:[-+#\u2022]+|\d+[.)]|option \w+[:.)]) ")
_SENTENCE_END = re.compile(r"(?<=[^.][.!?]) |[,;] (?=(?:but|so)\b)")


class _Sentence(NamedTuple):
    text: str  # in lower case, without markup or its full stop
    listed: bool  # whether its line is an item of a list, or a heading
    finished: bool  # whether it had a full stop


def read_move(text: object, rules: Rules, dice: Dice) -> Move:
    """The one move that `text` gives for these dice. Whether the move is legal is left to the caller."""
    if not isinstance(text, str):
        raise InputError(f"A move must be text, like 'keep {dice[-1]}', not {quoted(text)}.")
    # Normalizing takes quadratic time on a long run of accents, and no move has one.
    text = normalized("".join(c for c in text if unicodedata.category(c) != "Mn"))
    try:
        return _command(text, rules, dice)
    except InputError:
        move = _answer(list(_sentences(text)), rules, dice)
        if move is not None:
            return move
        if 1 <= len(text.split()) <= 3:  # it may be a mistyped command, whose own error says more
            raise
    raise InputError(f"The reply states no move. {_FORM}")


def _command(text: str, rules: Rules, dice: Dice) -> Move:
    """The move of a reply that is a command and nothing else."""
    words = " ".join(text.strip("\"'`.!").split())
    if words in ("roll", "reroll", "roll all", "reroll all"):
        return ()
    if words.startswith(("roll ", "reroll ")):
        raise InputError(f"Name the dice to keep, as in 'keep {dice[-1]}', not those to roll.")
    if not (hold := re.fullmatch(r"(?:keep|hold):? ?(.*)", words)):
        return read_box(re.sub(r"^(score|fill|box)\b:?( in\b)? ?", "", words), rules.boxes)
    named = {"none": (), "nothing": (), "[]": (), "()": (), "all": dice}
    if hold[1] in named:
        return named[hold[1]]
    if re.search(r"[a-z]", hold[1]) or not (faces := read_faces(hold[1])):
        raise InputError(f"Name each die to keep, as in 'keep {dice[-1]}', or write 'keep none'.")
    return tuple(sorted(faces))


def _sentences(text: str) -> Iterator[_Sentence]:
    """A reply's sentences, without what the model thought between `<think>` and `</think>`."""
    text = text.rpartition("</think>")[2].partition("<think>")[0]
    text = text.replace("\\_", "_")
    text = text.translate(PIPS).replace("\u2019", "'").replace("n't", " not").replace("'", "")
    text = re.sub("[\u2013\u2014]", " - ", text)
    text = re.sub(r"(?m)^[ \t]*+\* ", "- ", text)
    for raw in _MARKUP.sub(" ", text).splitlines():
        line = re.sub(r" (?=[.,:!?])", "", " ".join(raw.split())).lstrip("> ")
        mark = _LIST_MARK.match(line)
        listed = bool(mark) or line.endswith(":")
        for sentence in _SENTENCE_END.split(line[mark.end() :] if mark else line):
            words = sentence if sentence.endswith("...") else sentence.rstrip(".!")
            if re.search(r"[\w?]", words):
                yield _Sentence(words, listed, finished=words != sentence)


def _answer(sentences: list[_Sentence], rules: Rules, dice: Dice) -> Move | None:
    """The move that these sentences settle on, or None if they state none."""
    moves = (_stated(sentence.text, rules, dice) for sentence in sentences)
    stated = {index: move for index, move in enumerate(moves) if move is not None}
    if not stated:
        return None
    last = max(stated)
    move = stated[last]
    # A list gives the options, if a move outside it follows.
    answers = {stated[index] for index in stated if sentences[last].listed or not sentences[index].listed}
    if len(answers) > 1:
        raise InputError(f"The reply gives more than one move. {_FORM}")
    before = sentences[last - 1] if last else None
    after = [sentence.text for sentence in sentences[last + 1 :]]
    if before and not before.finished and _LEFT_HANGING.search(before.text):
        raise InputError(f"The reply's move follows {quoted(before.text[-40:])}, so it is unclear. {_FORM}")
    if after and _with_boxes(_BOX, rules).fullmatch(
        sentences[last].text
    ):  # a title or a cheer, like `Yahtzee!`
        return None
    for text in after:
        others = _mentioned(text, rules, dice) - {move}
        if others or _DOUBT.search(text) or _ATTEMPT.match(text):
            raise InputError(f"The reply goes on after its move, and may take it back. {_FORM}")
    return read_box(move, rules.boxes) if isinstance(move, str) else move


def _stated(sentence: str, rules: Rules, dice: Dice) -> Move | None:
    """The move that a sentence states, or None if it is reasoning."""
    if lone := _with_boxes(_LONE_MOVE, rules).fullmatch(sentence):
        return _box_named(lone["box"], rules) if lone["box"] else ()
    found = _with_boxes(_MOVE, rules).search(sentence)
    if not found or found["rolled"] or len(_mentioned(sentence, rules, dice)) > 1:
        return None
    before = sentence[: found.start()]
    after = sentence[found.end() :]
    if not _BEFORE_MOVE.fullmatch(before) or not _with_boxes(_AFTER_MOVE, rules).match(after):
        return None
    if found["kept"] and _ABOUT_THE_NUMBER.match(after):
        return None
    if found[0].startswith(("keeping", "holding", "scoring", "filling")) and not _BEFORE_GERUND.search(
        before
    ):
        return None
    without_reason = before + found[0] + re.split(r"\b(?:because|since)\b", after)[0]
    if " or " in without_reason or _DOUBT.search(without_reason.removeprefix("but ")):
        return None
    return _move_of(found, rules, dice)


def _mentioned(sentence: str, rules: Rules, dice: Dice) -> set[Move | None]:
    """Every move that appears in a sentence, with None for any that is unclear."""
    return {_move_of(found, rules, dice) for found in _with_boxes(_MOVE, rules).finditer(sentence)}


def _move_of(found: re.Match[str], rules: Rules, dice: Dice) -> Move | None:
    """The move in a match of `_MOVE`, or None if its dice are unclear."""
    if found["box"]:
        return _box_named(found["box"], rules)
    if found["kept"]:
        return _dice_named(found["kept"], dice)
    if found["rolled"]:
        rolled = _dice_named(found["rolled"], dice)
        return rolled and tuple((Counter(dice) - Counter(rolled)).elements())
    return dice if found["all"] else ()


@cache
def _spellings(rules: Rules) -> dict[str, str]:
    """Each way to write a box. Other cards' boxes count too, so that naming one gets a plain refusal."""
    others = box_spellings(name for preset in PRESETS.values() for name in preset.boxes)
    return others | box_spellings(rules.boxes) | {name.replace("_", " "): name for name in rules.boxes}


@cache
def _with_boxes(pattern: str, rules: Rules) -> re.Pattern[str]:
    # `score four` may be points, so a sentence must say `score fours`.
    spellings = sorted(_spellings(rules).keys() - _NUMBERS.keys(), key=len, reverse=True)
    any_box = _any_of(" ".join(words.replace(" ", r"[\s-]?") for words in spellings))
    return re.compile(pattern.replace(_BOX, any_box))


def _box_named(words: str, rules: Rules) -> str:
    by_letters = {spelling.replace(" ", ""): name for spelling, name in _spellings(rules).items()}
    return by_letters[re.sub("[ -]", "", words)]


def _dice_named(words: str, dice: Dice) -> Dice | None:
    """The dice in `6, 6 and 6` or `the three sixes and a 1`, sorted, or None if they are unclear."""
    words, _, gloss = words.strip(" :([").partition("(")
    groups = [_group(group, dice) for group in re.split(r"[,&]|\band\b", words) if group.strip()]
    if not all(groups):
        return None
    faces = tuple(sorted(face for group in groups for face in group))
    # Brackets after the dice must say the same again, as in `three sixes (6 6 6)`.
    if gloss and re.findall(r"\w", gloss) != list(map(str, faces)):
        return None
    return faces


def _group(words: str, dice: Dice) -> Dice:
    """The dice in `6 6`, `the 6s` or `two sixes`. There are none if the words are unclear."""
    plain = re.sub(r"\b(?:the|my|all(?: of)?|(?<=both )of)\b|[:\[\]]", " ", words)
    *count_words, face_word = plain.split() or [""]
    count = " ".join(count_words)
    if re.fullmatch(r"[1-6 /-]+", plain):
        faces = tuple(map(int, re.findall(r"\d", plain)))
        # Among several sixes, `the 6` may be one or all.
        one_of_several = len(faces) == 1 and dice.count(faces[0]) > 1
        return () if one_of_several and re.search("[a-z]", words) else faces
    if face_word in _PLURALS and not count:
        return (_PLURALS[face_word],) * dice.count(_PLURALS[face_word])
    # `a six` and `one 6` are clear, but `one six` may be a 1 and a 6.
    face = (_FACES | _NUMBERS if count == "a" else _FACES).get(face_word)
    return (face,) * _COUNTS[count] if face and count in _COUNTS else ()
