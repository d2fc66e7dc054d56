"""Words that take what precedes them as quoted, so that it is no sentence of its own.

Each pattern is tried after one kind of gap. The firmer the stop, the fewer words undo it.
"""

import re

_PARTICLES = r"이?라(?:고[는도]?|며|면서|는|던)|[며는를]|싶[은어었다을고더지네]\w*"
_SPEECH = (
    "말[했하한합]|물[었어으]|묻|외[쳤치]|소리|생각|대?답[했하한]|중얼|속삭|되물|느[낌꼈끼]|의문"
    "|밝[혔히]|전[했하]"
)
# 하다 as a verb of its own: 하고 싶은 말, 하는 수 없이.
_NOT_DOING = r"(?!하고 ?(?:싶|보니|나[니서면]|있|많)|하는 (?:수|일)|하던 일)"
_VERBS = r"하(?:고|며|면서|는|던|니|더니|길래)|[했한]다"

# After a period, 하고 and 고 may as well open a sentence (고 김수환 추기경), so the verb must show.
STATEMENT = re.compile(
    rf"(?:{_PARTICLES})\b|등의 |등이 있"
    rf"|{_NOT_DOING}(?:하?고|하는|하며|하면서) (?:\w+ )?(?:{_SPEECH})"
)
QUESTION = re.compile(rf"{_NOT_DOING}(?:{_PARTICLES}|{_VERBS}|등[의을이]?|[고을의])\b")
ENCLOSURE = re.compile(
    rf"{QUESTION.pattern}|(?:[은가에와과로도]|으로|에서|처럼|이었다|하?였다|이다|이?란)\b"
)
UNMARKED = re.compile(
    rf"(?<=[다요까나라자지] ){_NOT_DOING}(?:하(?:[고며면는느던니네더셔겠]|길래|기에)|해[서도요야놓]"
    r"|했|한다|합니다|할지|싶|생각[하했해합])"
    # Endings that only look final: 갔다 왔다, 켰다 껐다 했다, 문을 열자 바람이, 좋아요 버튼.
    r"|(?<=[갔왔]다 )[오와왔온올갔]|(?<=죽었다 )[깨살]|(?<=다 )보니\b"
    r"|(?<=다 )(?:안 )?\w{1,3}다 (?:하[고며면는네]|해[서요]|했|합니|한다|반복|말하)"
    r"|(?<=자 )\w{1,9}[이가은는]\b|(?<=[좋싫][아어]요 )(?:버튼|누[르른를]|눌|수[가를]?\b)"
)
