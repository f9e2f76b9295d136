"""The engines' messages name the command's options. On the page, each is a control."""

import re

_CONTROLS = {
    r"Use --keep only if": "Tick it only if",
    r"([Gg]ive|[Uu]se|with) --keep\b": "tick it",
    r" \(--keep overrides\)": "",
    r"([Gg]ive|[Uu]se|with) --drop\b": "untick it",
    r"--cost sets": "the costs above set",
    r"--kind ([^=]{1,80})=(number|date|category|text)": r"\1 the kind “\2” under “Read as”",
    r"--dates day-first or --dates month-first": "their order under “Read it another way”",
    r"with --(sheet|encoding)\b": "under “Read it another way”",
    r"give --time file-order": "choose the file's last rows under “Test on”",
    r"--(dates|sheet|encoding)\b": r"the \1 under “Read it another way”",
    r", with --like": "",
    r"raise --(max-facts|time-limit)": "download the text, and run it with whyso rules",
}


def for_the_page(message: str) -> str:
    for option, control in _CONTROLS.items():
        message = re.sub(option, control, message)
    return re.sub(r"(?<=\. )(un)?tick it", lambda found: found[0].capitalize(), message)
