"""The English of bargaining, as patterns over a clause's tokens joined by spaces.

In a clause, VALUE stands for a value, THING for the subject of a yes-or-no issue, and ISSUE for an issue's name.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(patterns)})(?!\S)")


_IT = "(?:that|this|it|those|these|both|all|everything|VALUE|THING|ISSUE)"
_WE = "(?:i|we)"
_VERY = (
    r"(?:(?:really|very|pretty|quite|totally|perfectly|more than|all|just|so|also|definitely|like|an?) ){0,3}"
)
_GOOD = (
    "(?:ok|okay|fine|good|great|perfect|fair|reasonable|acceptable|doable|alright|excellent|cool|awesome"
    "|wonderful|fantastic|nice|agreeable|possible|feasible|manageable|suitable|satisfactory|lovely|deal|plan)"
)

ASSENT = _any(
    "yes|yeah|yea|yep|yup|sure|absolutely|certainly|of course|agreed|sold|granted|accepted|no problem|why not",
    "^(?:(?:ok|okay|then|and|oh|well) )?(?:deal|done|definitely|fair enough|correct|exactly|will do|👍)",
    f"(?:sounds?|seems?|looks?) {_VERY}{_GOOD}",
    f"{_IT} (?:is|are|would be|will be|should be) {_VERY}{_GOOD}",
    f"(?:{_IT}|^) ?(?:also )?(?:works|(?:will|would|should|could|can) (?:work|do|be done|be arranged)|suits)",
    "works for (?:me|us)",
    f"{_WE} (?:\\w+ ){{0,3}}(?:agree|accept)",
    "^(?:agree|accept)",
    f"{_WE} (?:can|could|will|would) (?:\\w+ )?(?:do|take|make|manage|arrange|live with|work with|go with"
    f"|go for|go along with|offer|offer you|give you|handle|swing|meet|allow) (?:that|this|it|those)",
    f"{_WE} (?:am|are|would be) {_VERY}(?:ok|okay|fine|good|happy|cool|comfortable|on board|open) (?:with|to) {_IT}",
    f"{_WE} (?:am|are) (?:in|on board|down|game|in agreement)$",
    f"{_WE} (?:like|love) (?:it|that|this)",
    "(?:fine|ok|okay|good) (?:by|with|for|to) (?:me|us)",
    "lets (?:do|go with|go for) (?:it|that|this)",
    "(?:have|is|got) a deal|you got it|you can have (?:it|that)|it is yours|VALUE it is",
)
WEAK_ASSENT = _any(
    "^(?:(?:oh|ah|hmm|well|then|and|very) )?(?:ok|okay|k|kk|okey|alright|all right|fine|great|good|perfect"
    "|cool|awesome|excellent|sweet|nice|wonderful|fantastic|very well)"
    "(?! (?:morning|afternoon|evening|day|luck|question|point|to|choice))"
)
"""Words that assent when they stand alone, but as often just open a counter-offer."""

NOT_A_REFUSAL = _any(
    "no (?:problem|problems|worries|objection|objections|doubt)|not (?:a problem|an issue|bad|mind|only)",
    "why (?:do )?not|(?:would|could|can|will|do) not (?:you|we)(?= \\w)|if not|or not|not wait",
)
LIMIT = _any(
    r"(?:not|no) (?:\w+ ){0,5}(?:(?:more|less|higher|lower|longer|shorter|further|better|earlier|later|sooner)"
    r" (?:\w+ )?than|above|below|over|under|beyond|past|exceed|exceeding)"
)
"""As in "I can't go below 35", which offers 35."""

NEGATION = _any("not|no|never|nope|nah|none|neither|nor|unable|refuse|reject|decline|disagree|hate|dislike")
OBJECTION = _any(
    r"(?:too|bit|little) (?:much|many|few|high|low|long|short|far|little|small|big|late|early|soon|slow"
    r"|expensive|steep|pricey|cheap|tight)",
    "impossible|unacceptable|unreasonable|unfair|ridiculous|worst|deal ?breaker|out of|pass on|no go|no way",
    "(?:is|be) (?:hard|tough|difficult|steep|a stretch|a problem|bad|terrible|out$)",
)
REGRET = _any("sorry|unfortunately|afraid|sadly")
WITHDRAWAL = _any(
    r"forget(?! to)|scratch|scrap|cancel|withdraw|retract|never ?mind|(?:take|taking) (?:\w+ ){0,3}back",
    "off the table|(?:is|are) off$|no longer|any ?more|after all|changed? my mind|back(?:ing)? out|reopen",
)
WHOLE_DEAL = _any(
    "everything|all of (?:it|that)|it all|whole (?:deal|thing)|deal is off|start (?:over|again)"
)

CONDITION = _any(
    "(?<!what )(?<!about )(?<!even )(?<!wondering )(?<!wonder )if|as long as|so long as|provided|providing",
    "assuming|on condition|on the condition|in exchange|in return|only with|only for|subject to",
    "(?:but|however) (?:then )?(?:you (?:will|would) (?:need|have) to|then|only)",
)
POLITE_CONDITION = _any(
    r"if (?:at all )?possible|if (?:that|this|it) (?:is|works|helps|suits|sounds)|if (?:you|we) (?:like|want|insist"
    r"|prefer|wish|agree|are interested|can|could)$"
)
OPEN_QUESTION = _any(
    r"^(?:(?:and|so|ok|okay|then|well) )?(?:why(?! (?:do )?not)|which|where|when|who|how (?:much|many|long)"
    r"|what (?!about|if|do you (?:think|say)|would you (?:say|think))\w+)"
)
ASKING = _any(
    r"^(?:\w+ )?(?:is|are|does|do|would|will|can|could|how|what) (?:you|that|this|it|we|about|does|VALUE)"
)
REPORT = _any(
    "you (?:said|mentioned|asked|wanted|offered|already|are asking)|i (?:know|understand|realize|hear|see) (?:that |how much )?you",
    "(?:i|we) (?:currently|used to|previously)|my (?:current|last|previous|old)|elsewhere|market|going rate",
)
SUBJECT_CHANGE = _any(
    "discuss|discussing|talk|talking|move on|moving on|regarding|as for|agreement|issue|topic|matters?",
    "important|priority|care|(?:what|how) about (?:the )?THING|^(?:now |and |about |on |next |for )+(?:the )?THING$",
)
"""A yes-or-no issue is only being brought up, not asked for."""

PASSED_OVER = re.compile(
    r"(?:instead of|rather than|in place of|(?:anywhere|anything|any \w+) (?:but|except|besides)|except|other than"
    r"|(?:down|up|move|switch|change|drop|away|go) from|give up|giving up|drop|skip|waive|forgo|lose) (?:\w+ ){0,2}$"
)
"""Just before a value that the speaker moves away from."""

BOUND = re.compile(r"(?:at least|than|above|below|between|(?<!\w)over|under) (?:an? |the )?$")
"""Just before a number that only bounds a range."""
