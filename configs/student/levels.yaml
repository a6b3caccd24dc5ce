# The simulated student's levels. The pattern of errors follows the SSE paper, and the numbers are ours.
levels:
  weak:
    description: {en: You find maths hard., zh: 你觉得数学很难。}
    accuracy: 0.3           # Of first tries
    pace: 0.68              # The understanding that one well-aimed turn brings. At 1 the error is gone
    transfer: 0.7           # The chance that full understanding carries over to a similar problem
    agents: {reader: 0.31, thinker: 0.23, solver: 0.23, checker: 0.23}
  average:
    description: {en: "You are fair at maths, but careless.", zh: 你数学还可以，就是有点粗心。}
    accuracy: 0.6
    pace: 0.9
    transfer: 0.85
    agents: {reader: 0.2, thinker: 0.2, solver: 0.5, checker: 0.1}
  strong:
    description: {en: You are good at maths., zh: 你数学很好。}
    accuracy: 0.85
    pace: 1.3
    transfer: 0.95
    agents: {reader: 0.25, thinker: 0.25, solver: 0.25, checker: 0.25}

# What a hint speaks of, as regular expressions over lower-case text.
topics:
  reading: >-
    \b(?:re-?read|read(?:ing)? (?:the|it|that|again|through|carefully|over)|misread|(?:problem|question|story|text|it) (?:actually |really )?(?:says?|said|states?|gives?|gave|tells?|told|mentions?)|(?:look|go|check)\w* (?:back|again) (?:at|to|over) the (?:problem|question|story)|in the (?:problem|story|question)|cop(?:y|ied)|left out|leave out|forg[eo]t\w*|miss(?:ed|ing)|overlook\w*|information|details?|where did .{0,20}come from)\b|读题|再读|读一[读遍下]|审题|看清|看错|题[目中里干]|原题|条件|漏|忘|抄|哪[里儿]来
  operation: >-
    \b(?:operation|method|signs?|(?:instead of|rather than) (?:add|subtract|multipl|divid|tak)\w*|approach|should (?:you|we|it|that|this|the \w+)(?: \w+)? (?:add|subtract|multipl|divid|tak|go up|go down|get (?:bigger|smaller)|be (?:more|less|bigger|smaller|larger))\w*|(?:add|subtract|multipl|divid)\w*(?: \w+){0,4},? or|why (?:did|are|do) you (?:add|subtract|multipl|divid|use)\w*|more or (?:less|fewer)|(?:bigger|larger|up) or|way (?:a?round)|which (?:number|amount|one) (?:should|is|goes|do)|twice|two times|double.count\w*|makes? sense|mean(?:s|ing)?)\b|运算|[用成][加减乘除]法|怎么.{0,2}[加减乘除]|方法|思路|[加减乘除]法?还是|应该用?[加减乘除]|为什么[要用]*[加减乘除]|变[多大少小]|[多大]了?还是|谁除以|反了|顺序|两[次遍]|重复|意思|表示什么|哪个[数量]
  calculation: >-
    \b(?:re-?calculat\w*|re-?comput\w*|arithmetic|(?:calculat|comput|work|add|subtract|multipl|divid)\w*[^.?!]{0,40}(?:again|once more|carefully|slowly|by hand)|(?:check|redo|verify|recheck) (?:your|the|that|this) (?:\w+ )?(?:calculation|computation|sum|addition|subtraction|multiplication|division|math|product|total)s?|carry(?:ing)?|carried|borrow\w*|regroup\w*|times tables?|columns?|digits?|decimal point|zero(?:e?s)?|estimate|really (?:equal|make|come|give)\w*|what(?: is|'s) \$?[\d.,]+ ?[-+*×x/÷])|重新?算|再算|算错|算一[算遍下]|计算|验算|竖式|进位|[借退]位|口诀|小数点|[个十百]位|几个 ?[0零]|估|真的?等于|等于多少
  units: >-
    \b(?:units?|convert\w*|conversion|percent\w*|fraction|decimal|dozen|how many \w+ (?:are )?(?:there )?(?:in|make) (?:an?|one))\b|单位|换算|进率|百分|几分之几|[一1] ?(?:小时|分钟|天|周|星期|年|打|米|千克)(?:有|是|等于)
  goal: >-
    \b(?:ask(?:s|ed|ing)|(?:are you|have you|is it) (?:\w+ )?(?:finished|done)|(?:another|one more|next|missing) step|(?:final|last) (?:question|sentence|answer)|what(?:'s| is) left to|exact\w*|round(?:ed|ing)?|match(?:es)?|same as|wr[io]te (?:down|your)|miscop\w*|copying|agree with|answer(?:s|ed)? the)\b|问的是|问什么|求的是|要求|[做算]完|还[差少缺]一步|下一步|最后的?(?:答案|问题)|准确|精确|四舍五入|近似|一[致样]吗|写的?答案|笔误|抄错|照[着抄]|颠倒
