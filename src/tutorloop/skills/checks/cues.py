"""The words that the rules know. In a pattern, @ is the value that the words stand around."""

import re

# Reading
SENTENCE_END = re.compile(r"[.!?](?![\da-z])|[。\n]")
CLAUSE_END = re.compile(
    r"[,;](?!\d)|[—(]| - |\b(?:but|however)\b|但是?|不过"
    r"|(?=\b(?:so|because|since|co[sz]|cuz)\b|所以|因为)|^ (?=i\b)"
)
EQUALS = (
    r"(?:,? ?\b(?:which|that) |\b)(?:is|gives|makes?|leaves)(?: us| you| just| exactly| actually)?\b"
    r"|(?:, ?|and )?\b(?:(?:would|will) be|comes? to"
    r"|you(?:'re| are) left with|(?<=and )you have|(?:to|you|we)(?: will| should|'ll)? (?:get|pay)"
    r"|(?<=and )(?:i )?got)\b"
    r"|(?<!不)就?是|(?:, )?(?:结果是|一共是|得到?)(?![到a-z])"
)
UNREAD = (
    r"\b(?:than|by|from|tens|ones|hundreds|times|plus|minus|divided|mod|sin|cos|tan|log|one(?= \d))\b"
    r"|(?<=\d)ths\b|[≠±□倍加减乘除](?!起来)"
)
GOES_ON = re.compile(
    r" ?(?:[+×÷⊖^_□倍加减乘除]|(?:ten|hundred|thousand)s\b"
    r"|(?:more|less|fewer) than(?! [a-z]{2})|over\b|plus|minus|, [+×÷])(?!起来)|ths"
)
STOP_WORD = (
    r"\b(?:and|or|but|so|then|if|not|more|less|to|in|for|with|as|that|it|the|this|what|when|because|you|we"
    r"|are|was|something)\b|[不没和与或再就也比多少几余后那这你我还因所]"
)
NOUN = re.compile(r"[ -]?(?!because|since|exactly|times)[a-z]{2,}|[个只种]?[一-鿿]")
QUALIFIER = re.compile(r"\b(?:not|no|never|or|up)\b|n't|[不没或]|还是")
NEGATION = re.compile(r"\bnot\b|(?:is|ca|does)n'?t|不[是能]")
ALTERNATIVES = re.compile(r"\bor\b|还是|或")

# What a question asks for
ALGEBRA = re.compile(
    r"\b(?:solve|simplify|expand|factori[sz]e|expression|equation|terms)|化简|方程|同类项|代数式"
)
RATIO = re.compile(r"\bratio|simplif|\bscale|比(?![较赛])")
ORDERING = re.compile(
    r"\b(?:order|sort|arrange|ascending|descending|respectively)|排[列序一]|依次|从[大小]到"
)
SIMPLEST = re.compile(
    r"(?<!need to )(?<!not )(?<!不[用必需])(?:simpl|lowest|reduce |expand|multiply out|factori[sz]"
    r"|约分|化简|最简|展开|分解|去括号|合并)"
)
FORM = re.compile(
    r"\b(?:as|to|into) an? (?:\w+ )?(?:fraction|decimal|percent|mixed|power|product)|(?:standard|index) form"
    r"|scientific notation|terms of π|(?:[化写改换][成为]|用).{0,3}(?:[分小]数|乘方|幂|科学记数)|保留π"
)
IN_DIGITS = re.compile(r"\bin (?:digits|figures|numerals|words)|写作|读作|改写")
ALL_DAY = re.compile(r"24[- ]?(?:hour|hr|小?时)")
PLACE_VALUE = re.compile("digit|place|位")
ROUNDED = re.compile(r"round|nearest|decimal place|significant|≐|保留|精确到|四舍五入")
A_VALUE = re.compile(
    r"\d|\bhow (?:many|much|long|far)|多少|几|分母|倍数"
    r"|\b(?:number|denominator|numerator|multiple|factor|fraction|value|total|digit)"
)
OPEN_QUESTION = re.compile(r"\b(?:what|which|why|how)\b|什么|哪|怎|几|多少")

# What a speaker does with a value
_HEDGE = (
    r"(?: ?(?:just|simply|actually|indeed|only|exactly|really|about|option|choice|the|an?)\b)*[ :=\"'“(]*"
)
DECLARED = re.compile(
    r"(?:\b(?:ans\w*|solution|(?:correct|final|right) (?:value|number|amount|result|total|one|option"
    r"|choice))(?:(?: (?!you)[a-z']+){0,7}? (?:is|be|was)|'s| ?[:=—-])"
    rf"|####|答案[^,]{{0,6}}[是为:=]|答:[^@]*|选择?){_HEDGE}@"
    r"|@\)?(?: [a-z]+)? (?:is|would be) (?:(?:the|your|my) (?:\w+ )?(?:answer|result|solution|one)|right"
    r"|correct)\b"
    r"|@.{0,2}?(?:[就才]?是(?:对的|正确|答案|最[后终])|正确)"
)
CONCLUSION = re.compile(r"\b(?:so|therefore|thus|means)\b|所以|因此")
ONWARD = re.compile(rf"{CONCLUSION.pattern}|\bthen\b|然后|再")
OFFERED = re.compile(rf"(?:is it|maybe|是不是) ?@|{DECLARED.pattern}")
LEFT_OVER = re.compile(r"\b(?:left|remain\w*)\b|剩")
STATED = re.compile(
    r"(?:=|\b(?:is|are|be|it'?s|that'?s|becomes|totals"
    r"|(?:that|this|it|which|you|we|i|\w+ing)(?:'ll| will| should)? (?:gets?|got|gives|leaves|makes)(?: us"
    r"| you)?"
    r"|write(?! @ and)|(?:comes?|works?|adds?|rounds?)(?: out| up| down)? (?:to|as|at)|(?:ends? up|left) with"
    rf"|(?:arrives?|lands?|ends?) (?:at|on))|[是为得剩填写]|变成|得[到出]|剩下|共有?|算出来?){_HEDGE}@"
    rf"|(?:{CONCLUSION.pattern})[^@]*@|@(?: [a-z]+)? (?:left|remain\w*|in total|in all|altogether)\b"
)
NEGATED = re.compile(
    r"(?:\bnot|(?:n't|\b(?:is|ca|do)nt)(?: be| think it(?:'?s| is))?|instead of|rather than|except"
    r"|(?<!是)不(?:是|选|等于|可能是)|排除) ?@"
    r"|@ (?:is|was)(?: wrong|n'?t| not)|@(?:不对|是?错)"
)
VAGUE = re.compile(
    r"(?:\b(?:over|under|above|below|least|most|between|almost|nearly)"
    r"|[<>≤≥]|[多少]于|不到|不止|超过|将近) ?@"
    r"|@ ?(?:多(?!少)|以[上下]|.?半|something|ish\b)"
)
CITED = re.compile(
    r"\b(?:you(?:'ve| have| had| just| also| then| \w+ly)* "
    r"(?:said|say|wrote|written|got|found|had|did|put|made|took|thought|think|told|(?!need)[a-z]{2,}ed)\b"
    r"|your (?:(?!is )\w+ ){0,2}(?:answer of|was|shows|says|step|line|work\w*|calculation|sum|equation"
    r"|@)(?!.* (?:should|ought))"
    r"|(?:problem|question|he|she|they|someone|student|pupil|friend) (?:says|said|states|tells|wrote|thinks"
    r"|claims))"
    r"|你.{0,4}(?:[写说算]|认为|觉得|得到|答案)|题[目中里]|同[学桌](?:说|写|认为|算)"
)
POINTED_AT = re.compile(
    r"(?:\b(?:the|that|this|these|those|of|from|for|by|than|after|in|into|per|each|every|all|first|last|other"
    r"|extra|use|using|remember|starts? with) |^take |[这那的把用从比每]个?)@"
)
CORRECTION = re.compile(
    r"\b(?:wait|actually|i meant?|oops|typo|hang on|changed? (?:it|my)|but (?:now|i think|i got))\b"
    r"|(?<=\d)[,.]? no\b|(?<!对)不对|[哦啊]不|还是(?=选)|等等|[算写说打]错|改成|后来|, 我觉得"
)
JUSTIFICATION = re.compile(r"\b(?:because|cause|coz|cos|cuz|bc|since|check\w*|i did)\b|因为|检验|验算")
PLEA = re.compile(
    r"\b(?:(?:don'?t|do not) (?:know|understand|get)|no (?:idea|clue)|stuck|confus\w+"
    r"|(?:i'?m|am|so) lost|hint|clue|help|explain"
    r"|tell me|how (?:do|does|can|should|would|to)|what(?:'?s| is| are| do| does| should| about)|why|where do"
    r"|(?:do|should|can|may) (?:i|we)|(?:can|could|would) you)\b"
    r"|不知道|不懂|不明白|不会[做算]|怎么|什么|如何|提示|帮|教教|讲讲|告诉我|要不要"
)
GIVING_UP = re.compile(
    "(?:sorry)?(?:i?do(?:nt|not)know|idk|i?dunno|(?:ihave)?noidea|(?:im)?notsure|icant|igiveup)"
    "|(?:老师)?(?:这道?题)?(?:我不会做?|不会做|我?不(?:知道|懂|清楚))[啊呀]?"
)
COMPARED = re.compile(r"\bis (?:the )?(?:bigger|greater|larger|smaller|same)|更[大小]|比较[大小]|一样")
BETWEEN_GUESSES = re.compile(
    r"(?: ?[a-z]+|[一-鿿]{1,3})?\.?(?:\s*(?:[,、?]|\b(?:or|maybe|perhaps)\b|还是|或者?|也许|可能)){1,4}"
    r"\s*(?:is it|it (?:could|might) be|是)?\s*"
)
PLACES = {"first|former|第一|前": 0, "second|第二": 1, "third|第三": 2, "last|latter|最?后": -1}
MIDDLE = "middle|中间"
PICKED = (
    r"(?:^|[,.!。] ?|it's |是)(?:the )?(?:{})(?: one| guess|者|[面边]?的?那?个)?"
    r"(?: is (?:right|correct)|是?对的?)?(?:[.!。]|$)"
)
LISTED = re.compile(r"(?:、|\bor |或|还是)(?:an? |the )?@|@(?:、|(?:, [a-z, ]+|,)? or\b|或|还是)")
NAMED = re.compile(r"(?:\b(?:it'?s?|is|will|be)|是|会)(?: the| an?)? ?@(?:, right)?\W*$")
CONCLUDED = re.compile(rf"(?:{CONCLUSION.pattern}|\bleaves(?: only| just)?|只剩下?) ?@")
RULING = re.compile(
    r"(?:answer|statement|claim)(?: is|'s):? (?:yes|no|true|false)\b"
    r"|(?:答案|这句话|说法)(?:是|不?[对错能]|正确)|应该?[打填画]\W?[×√对错]"
)
LEFT_OPEN = re.compile(
    r"(?<!, right)\?|吗|\b(?:if|whether|check|decide|try|or)\b|如果|是否|(.)不\1|判断|还是|或"
)

# Whether a tutor stands behind a statement
ON_SHOW = re.compile(
    r"\b(?:suppose|imagine|pretend|whether|false|mistake|error|wrong\w*|incorrect\w*|instead of|rather than"
    r"|(?:statement|claims|if|not|check|verify|sure|say|saying|writ\w+|think|look\w*(?: \w+){0,2} at)"
    r"(?: that)?(?=[ :(]*$))\b|n't (?:true|say|mean)|not true|(?:[\"'“‘「✗❌]|^[a-d]\)) ?$"
    r"|如果|假[如设]|要是|是否|是不是|(?<![没不])错|检查|不能[说写]|以为"
)
CARRYING = re.compile(r"\b(?:carry|add 1)\b|进[1一位]")
QUIZ = re.compile("true or false|判断")
VERDICT = re.compile(
    r"(?:(?:'s|'re| is| are| was) (?:wrong|incorrect)|made an? (?:\w+ )?(?:mistake|error)|错了) ?[:—,-]"
)
DENIED = re.compile(
    r"\b(?:wrong|incorrect|false|mistake|error|slip|needs? (?:another|a second|check\w*)"
    r"|you (?:wrote|said)|sorry|i meant?)\b"
    r"|(?:\bnot|n't) (?:\w+ )?(?:quite|right|correct|true|accurate|work|add up|hold)\b"
    r"|^ should be \d|[≠✗❌]|不[对正成太]|(?<![没不])错|有误|有[点些]?问题"
)
DOUBT = re.compile(
    r"\b(?:sure|really|check|again|not|wrong|incorrect|mistake|hmm+|agree|prove)\b|n't\b"
    r"|(?<!没)错|对吗|不对|确定|再|检查"
)
ABOUT_IT = re.compile(r"\W*(?:(?:hmm+|no|but)\W+)?(?:that|this|it|is that|are you|这|对吗|不对)")
ASKING = re.compile(
    r"(?:^|[,:—])\W*(?:(?:so|and|but|now) )?(?:is|are|does|do|did|how|why|would|can|could|what)\b[^,:—]*$"
    r"|为什么"
)
ENDORSED = re.compile(
    r"^\W*(?:yes|yep|correct|right|exactly|indeed|perfect|well done|(?:good|great) (?:job|work)|对|是的|正确"
    r"|很好)"
    r"|(?:(?:'re|'s|\bare|\bwere|\bis|\bwas) (?:\w+ly )?(?:right|correct)|\bcorrectly)\b(?!\?)"
    r"|没错|[得答算]对|是(?:对|正确)的|完全正确"
)
TURN = re.compile(r"\b(?:but|however|actually|in fact|should (?:be|have been))\b|但是?|不过|其实|应该")
FOLLOWS = re.compile(r"(?:\b(?:so|then|gives?|means|get|therefore)|所以|那么|得到?|则|[,→⇒])\W{0,3}$")
OTHER_RULES = re.compile(
    r"\b(?:clock|estimat\w+|round(?:ing|ed)|roughly|mod|modulo|binary|in base|scale)\b|估[算计]|大约|进制"
    r"|比例尺"
)

_FILLER = re.compile(
    r"[a-z]{1,2}|the|and|you|your|that|thats|this|with|for|are|was|were|has|have|had|his|her|its|our|they"
    r"|them"
    r"|she|will|should|would|must|what|how|many|much|then|there|here|from|but|can|gets?|got|all|each|answer"
    r"|ans"
    r"|total|right|correct|final|think|maybe|guess|sure|about|just|left|altogether|therefore|makes|please"
    r"|well"
    r"|yes|yeah|okay|hm+|um+|uh+|err|miss|sir|easy|probably|pretty|option|called"
    r"|[的了是我你他她它们就也还要有个在吗吧呢啊呀哦嗯应该觉得答案老师一共算出来到对所以结果为选]"
)


def content_words(text: str) -> list[str]:
    """English stems and Chinese characters, without those that any answer may hold."""
    words = re.findall(r"[a-z]+|[一-鿿]", re.sub(r"'(?:s|m|re|ll|d|ve)\b", "", text))
    return [re.sub(r"(?<=...)(?:ing|ed|e?s|e)$", "", word) for word in words if not _FILLER.fullmatch(word)]


def length_of(words: list[str]) -> float:
    """A Chinese word has about two characters."""
    return sum(1 if word.isascii() else 0.5 for word in words)


def only_asks(text: str) -> bool:
    """Whether it holds nothing but questions, pleas for help and words such as "hmm"."""
    clauses = re.split("[,.!?。;]", text)
    return all(PLEA.search(part) for part in clauses if re.search(r"\d", part) or content_words(part))


def last_sentence(text: str) -> str:
    return "".join(sentences_of(text)[-1:])


def sentences_of(text: str) -> list[str]:
    return re.findall(r"(?:[^.!?。\n]|\.(?=\d))+[.!?。]*", text)
