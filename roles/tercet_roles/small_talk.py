"""Tells a message that asks for nothing, so that it costs nothing."""

import re

MAX_SMALL_TALK_CHARS = 120

_THANKS = frozenset(
    "thanks thank thankyou thx thnx thanx ty tysm tyvm cheers ta merci gracias danke obrigado obrigada grazie bedankt "
    "спасибо дякую dzięki teşekkürler ありがとう ありがとうございます 谢谢 감사합니다 "
    "ok okay k nice great cool perfect awesome amazing neat sweet lgtm good works worked appreciate appreciated "
    "helped helps love lol wow".split()
)
_FILLER = frozenset(
    "a all and beaucoup bot bro dude for guys help i is it job just looks lot man many mate much muchas now oh really "
    "s schön so team tercet that the this u very what needed work you your yay yes yep".split()
)

_ASKS = re.compile(r"\bis (?:it|this|that)\b|\bwhat\b(?! i needed)|(?<!the )(?<!your )\bhelp\b")  # In those same words.

_YOU = r"(?:you|u|ya)"
_YOU_ARE = rf"(?:youre|ur|{_YOU} are)"
_ASIDES = r"oh|ah|well|so|and|there|all|yall|everyone|guys|folks|team|tercet|bot|buddy|friend|mate|bro|man|today|again"
# Each kind of small talk, with its reply. Where a message has several, the first here is answered.
_REPLIES = {
    rf"(?:who|what) (?:are|r) {_YOU}|what (?:can|do) {_YOU} do|whats your name|how do {_YOU} work|who made {_YOU}"
    rf"|are {_YOU} (?:an? )?(?:real )?(?:bot|ai|human|person|real|robot|sentient)|introduce yourself": (
        "I am a bot with a team of AI roles inside. We write and run code, review it, research and debate. "
        "`/help` has examples."
    ),
    rf"how(?: are| r| have) {_YOU}(?: doing| been| feeling)?|hows (?:it going|life|things|your day(?: been| going)?)"
    rf"|how (?:is|was) (?:it going|your day)|wh?ats (?:up|good|new)|wassup"
    rf"|(?:are )?{_YOU} (?:there|here|alive|awake|up)": "Here, and ready. What shall we work on?",
    rf"bad bot|{_YOU} suck|{_YOU_ARE} (?:useless|dumb|stupid)": "Sorry about that. Tell me what went wrong.",
    rf"(?:good|best) bot|(?:i )?love {_YOU}|{_YOU} rock|well done"
    rf"|{_YOU_ARE} (?:so |really )?(?:the best|great|awesome|amazing|funny|smart|cool)": "That is kind of you.",
    rf"(?:good ?)?bye|good ?night|gn|night|cya|see {_YOU}(?: later| tomorrow| soon| around)?|brb|gtg|take care"
    r"|have a (?:good|nice|great) (?:one|day|night|weekend)": "See you.",
    r"(?:happy|merry) (?:\w+day|holidays|christmas|new year|weekend|easter|halloween)": "And to you!",
    r"(?:good )?(?:morning|afternoon|evening)|gm|h+e+y+a?|hi+|hello+|hiya|yo+|sup|howdy|greetings|nice to meet you"
    r"|hola|bonjour|salut|hallo|ciao|olá|привет|こんにちは|你好|안녕하세요": "Hello! What shall we work on?",
    r"sorry(?: about that)?|my bad|oops": "No harm done.",
    r"lo+l|lmf?ao+|rofl|(?:ha|he){2,}h?|xd|bruh": "😄",
}


def is_thanks(text: str) -> bool:
    """True only if every word is one of thanks or goes with it: "thanks, now add tests" is a request."""
    words = set(_words(text))
    if "?" in text or not text.strip() or _ASKS.search(text.casefold()):
        return False
    return not words or (bool(words & _THANKS) and words <= _THANKS | _FILLER)


def reply_to_small_talk(text: str) -> str | None:
    """None unless the whole message is small talk: "hi, what is a closure?" is a request."""
    if len(text) > MAX_SMALL_TALK_CHARS or "`" in text or "(" in text:
        return None
    rest, replies = " ".join(_words(re.sub("['’]", "", text))), []
    for pattern, reply in _REPLIES.items():
        rest, found = re.subn(rf"\b(?:{pattern})\b", "", rest)
        replies += [reply] * found
    return replies[0] if replies and re.fullmatch(rf"(?: |\b(?:{_ASIDES})\b)*", rest) else None


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", re.sub(r"<a?:\w+:\d+>|:\w+:", " ", text.casefold()))
