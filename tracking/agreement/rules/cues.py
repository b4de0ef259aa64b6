"""The English of bargaining, as patterns over a clause's tokens joined by spaces.

In a clause, VALUE stands for a value, THING for the subject of a yes-or-no issue, and ISSUE for an
issue's name.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\S)(?:{'|'.join(patterns)})(?!\S)")


_IT = (
    "(?:that|this|it|those|these|both|all|everything|VALUE|THING|ISSUE|(?:the|your|that"
    "|this) (?:\\w+ )?(?:offer|proposal|terms|ISSUE))"
)
_WE = "(?:i|we)"
_VERY = (
    r"(?:(?:really|very|pretty|quite|totally|perfectly|more than|all|just|so|also|definitely|like|an?"
    r"|most|only|about|entirely|absolutely) ){0,3}"
)
_GOOD = (
    "(?:ok|okay|fine|good|great|perfect|fair|reasonable|acceptable|doable|alright|excellent|cool|awesome"
    "|wonderful|fantastic|nice|agreeable|possible|feasible|manageable|suitable|satisfactory|lovely|approved"
    "|done|deal|plan"
    "|right|sensible|ideal|brilliant|grand|splendid|marvellous|workable|spot on|a go|agreed|confirmed)"
)

ASSENT = _any(
    "yes|yeah|yea|ya|yah|yep|yup|sure|absolutely|certainly|of course|agreed|sold|granted|accepted|settled"
    "|go on then|go ahead",
    "yeh|ye|yes{2,}|yessir|aight|righto|affirmative|gladly|with pleasure|by all means|right you are|go for it"
    "|shake on it|you are on$|book it|consider it done|(?:i|we) concur|we have (?:an )?agreement",
    f"^(?:(?:oh|ok|okay|then|and|both|all) )?{_VERY}(?:naturally|acceptable|approved|booked|bet|fair|sensible"
    "|ideal|confirmed|course|go on|very well|done|deal|yours|(?:love|like) it)(?: then)?$",
    f"^(?:both|all) {_GOOD}",
    f"^{_VERY}(?:happy|fine|ok|okay|good) (?:with|on) (?:the )?{_IT}",
    f"^(?:the )?(?:VALUE|THING|ISSUE)(?: ISSUE)? (?:{_GOOD}|yes)$",
    f"(?:VALUE|THING|ISSUE) (?:i|we) can do$|(?:i|we) (?:am|are|would be) (?:glad|happy"
    f"|delighted) to do {_IT}",
    "^(?:(?:ok|okay|then|and|oh|well) )?(?:deal|done|definitely|fair enough|correct|exactly|will do)",
    f"(?:sounds?|seems?|looks?) {_VERY}{_GOOD}",
    f"{_IT} (?:is|are|would be|will be|should be) {_VERY}{_GOOD}",
    f"(?:{_IT}|^) ?(?:also )?(?:works|(?:will|would|should|could|can) (?:work|do|be done|be arranged)|suits)",
    "works for (?:me|us)",
    f"{_WE} (?:\\w+ ){{0,3}}(?:agree|accept)",
    "^(?:agree|accept)",
    f"{_WE} (?:can|could|will|would) (?:\\w+ )?(?:do|take|make|manage|arrange|live with|work with|go with"
    f"|go for|go along with|offer|offer you|give you|handle|swing|meet|allow) (?:that|this|it|those)",
    f"{_WE} (?:am|are|would be) {_VERY}(?:ok|okay|fine|good|happy|cool|comfortable|on board|open) (?:with"
    f"|to) {_IT}",
    f"{_WE} (?:am|are) (?:in|on board|down|game|in agreement)$",
    f"{_WE} (?:like|love) (?:it|that|this)",
    f"{_WE} can (?!discuss|see|consider|check|understand|negotiate|change|revisit|imagine)\\w+ (?:that|it)$",
    f"{_WE} (?:am|are|would be) {_VERY}interested(?: in (?:that|this|it)|$)",
    "(?:fine|ok|okay|good) (?:by|with|for|to) (?:me|us)",
    "lets (?:do|go with|go for) (?:it|that|this)",
    "(?:have|is|got) a deal|yourself a deal|you got it|you have (?:it|that)$|you can have (?:it|that)"
    "|it is yours|(?:VALUE|THING) (?:ISSUE )?it (?:is|shall be)",
)
WEAK_ASSENT = _any(
    "^(?:(?:oh|ah|hmm|well|then|and|very) )?(?:ok+|okay|k+|okey|understood|alright|all right|fine|great"
    "|good|perfect"
    "|cool|awesome|excellent|sweet|nice|wonderful|fantastic|very well|lovely|brilliant|grand"
    "|splendid|marvellous)"
    "(?! (?:morning|afternoon|evening|day|luck|question|point|to|choice))"
)
"""Words that assent when they stand alone, but as often just open a counter-offer."""

NO_OBJECTION = _any(
    "no (?:problem|objection|trouble|complaint|issue|bother|argument)s?|not see why not"
    "|not (?:be )?(?:a problem|an issue|say no|argue|mind$)|why not$"
)
NOT_A_REFUSAL = _any(
    "no (?:worries|doubt)|not (?:bad|mind|only|forget|worry|too bad)",
    "why (?:do )?not|(?:would|could|can|will|do) not (?:you|we)(?= \\w)|if not|or not|not wait",
)
LIMIT = _any(
    r"(?:not|no) (?:\w+ ){0,5}(?:(?:more|less|higher|lower|longer|shorter|further|better|earlier|later"
    r"|sooner)"
    r" (?:\w+ )?than|above|below|over|under|beyond|past|exceed|exceeding)"
)
"""As in "I can't go below 35", which offers 35."""

NEGATION = _any(
    "not|no|never|nope|nah|none|neither|nor|unable|refuse|reject|decline|disagree|hate|dislike|sucks"
)
OBJECTION = _any(
    r"(?:too|bit|little) (?:much|many|few|high|low|long|short|far|little|small|big|late|early|soon|slow"
    r"|expensive|rich|steep|pricey|cheap|tight)",
    "impossible|unacceptable|unreasonable|unfair|ridiculous|worst|deal ?breaker|out of (?:the|my|our)"
    "|pass on|turn (?:\\w+ )?down|undesirable|no go|no way",
    "unavailable|(?:is|be) (?:hard|tough|difficult|steep|a stretch|a problem|bad|terrible|useless"
    "|rich|insulting|a joke"
    "|out$)",
)
INABILITY = _any(
    r"^but (?:\w+ )?(?:(?:i|we) can not(?: do (?:that|it))?$|(?:that|it) is (?:\w+ )?(?:not (?:possible"
    r"|an option)|impossible))"
)
NO_NEED = _any("not (?:\\w+ )?(?:need|care|matter)")
REGRET = _any("sorry|unfortunately|afraid|sadly")
WITHDRAWAL = _any(
    r"forget(?! to)|scratch|scrap|cancel|withdraw|retract|never ?mind|(?:take|taking) (?:\w+ ){0,3}back",
    "(?:drop|remove|ditch) (?:the |that )?(?:ISSUE|THING)(?! (?:to|by|a|down))|off the table"
    "|(?:is|are) off$|no longer|any ?more|after all|changed? my mind|back(?:ing)? out|reopen",
    "(?:have to|must|am|are) (?:pull|pulling|strike|drop that|go back on)",
)
WHOLE_DEAL = _any(
    "everything|all of (?:it|that)|it all|whole (?:deal|thing)|deal is off|start (?:over|again)"
)

CONDITION = _any(
    "(?<!what )(?<!about )(?<!even )(?<!wondering )(?<!wonder )if|as long as|so long as|provided|providing",
    "assuming|on condition|on the condition|in exchange|in return|only with|only for|subject to",
    "^for VALUE (?:i|we|you) (?:would |will )?(?:need|have to|must)",
    "(?:but|however) (?:then )?(?:you (?:will|would) (?:need|have) to|then|only)",
)
CLINCHER = _any(
    r"^and (?:then )?(?:we|you|i|it) (?:\w+ ){0,3}(?:deal|accept|agree|sign|take it|good|in|done)"
)
"""As in "45 and we have a deal", which makes a condition of what comes before."""
BARE_CONDITION = _any("^(?:only if|as long as|so long as|provided|on condition|on the condition)")
CONCESSION = _any(
    f"^but (?:(?:it|that) is |i guess )?(?:{_GOOD}|sure|yes|i (?:will take|can live with) it)(?: then)?$"
)
POLITE_CONDITION = _any(
    r"if (?:at all )?possible|if (?:that|this|it) (?:is|works|helps|suits|sounds)"
    r"|if (?:you|we) (?:like|want|insist"
    r"|prefer|wish|agree|are interested|can|could)$"
)
OPEN_QUESTION = _any(
    r"^(?:(?:and|so|ok|okay|then|well) )?(?:why(?! (?:do )?not)|which|where|when|who|how (?:much"
    r"|many|long|is|do)"
    r"|what (?!about|if|do you (?:think|say)|would you (?:say|think))\w+)"
)
ASKING = _any(
    r"^(?:\w+ )?(?:is|are|does|do|would|will|can|could|how|what) (?:you|that|this|it|we|about|does|VALUE)"
)
REPORT = _any(
    "you (?:said|mentioned|asked|wanted|offered|already|are asking)"
    "|i (?:know|understand|realize|hear|see) (?:that |how much )?you",
    "(?:i|we) (?:currently|used to|previously)|my (?:current|last|previous|old)|elsewhere|market|going rate",
    "last (?:year|time|month|season)|(?:i|we|they) (?:paid|got|had|bought|saw) (?:it )?(?:for |at )?VALUE"
    "|quoted|charged|costs? (?:me|us)|normally|usually|averaged?|ago",
)
SUBJECT_CHANGE = _any(
    "discuss|discussing|talk|talking|move on|moving on|regarding|as for|agreement on|issue|topic|matters?",
    "important|priority|care|(?:what|how) about the THING|THING or"
    "|^(?:now |and |about |on |next |for )+(?:the )?THING$",
)
"""A yes-or-no issue is only being brought up, not asked for."""

STALLING = _any(
    "lets (?:talk|discuss|see|work from)|let me (?:think|see|check|look|ask|consider)"
    "|will (?:see|think|check|consider)|let me run|(?:have|need) to (?:ask|check)",
    "(?:get|come) back to|one (?:sec|second|moment)|hold on|good start(?:ing)?",
)
NEW_ATTEMPT = _any(r"(?:what if|(?:how|what) about) (?:\w+ ){0,6}(?:VALUE|THING)")
ANOTHER = _any("also|too$|as well|alternatively|otherwise")
CHANGE_OF_COURSE = _any("^(?:but|so|how|what|i|we|lets)|actually|instead|make (?:it|that)|meet")

COMMENT = re.compile(r"(?:[a-z]+ )?(?:is|are|was|seems?|sounds?|would be|means|costs?) ")
"""Just after a value that is the subject of its clause."""
ASIDE = _any("as for|regarding|speaking of|compared (?:to|with)|the (?:problem|trouble) with")
FAVOUR = _any(
    "best|ideal|favou?rite|choice|preference|preferred|top|better|available|open|hiring|yours|included"
    "|allowed",
    "welcome|on us|what (?:i|we) (?:want|need|am|are|had|would)|(?:is|be) (?:my|our)|(?:i|we) can|too$"
    "|as well",
)

# Each of these matches the words just before a mention.
EXCEPTION = re.compile(
    r"(?:(?:anywhere|anything|all|everything|any \w+) but|except|besides|other than"
    r"|apart from) (?:[a-z]+ ){0,2}$"
)
PASSED_OVER = re.compile(
    r"\b(?:instead of|rather than|in place of|(?:down|up|move|switch|change|drop|away) from|give up|giving up"
    r"|skip|waive|forgo|lose|do without) (?:(?!to )[a-z]+ ){0,2}$|\b(?:drop|remove) (?:the )?$"
)
WAIVER = re.compile(r"\b(?:waive|skip|forgo|do without) (?:the |a |any |your |my )?$")
FLOOR = re.compile(r"\b(?:at least|at most) (?:an? )?$")
BOUND = re.compile(r"\b(?:than|above|below|over|under) (?:an? |the )?$")
