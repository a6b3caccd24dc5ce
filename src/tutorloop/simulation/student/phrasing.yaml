# How the rules tell a turn that questions an error from one that goes along with it. All text is in lower case.
#
# Credit needs one of the `forms`, in words that are known to pass no verdict: the `neutral` ones, and those of the
# problem. So a word that is missing here makes the rules unsure, and never earns an endorsement anything.
forms:
  # It comes before a request and adds nothing to it. "Can you keep 96?" is no question about 96.
  lead_in: >-
    ^(?:(?:and|but|so|now|then|first|next|please|just|let's|let us|try to|(?:can|could|would|will|shall) (?:you|we))\b ?|请你?|麻烦你?|我们|那么?|先|但是?|可是|不过|能(?=把|用?\W*\d+\W*(?:写|作|当)))+
  open_question: >-
    \b(?:what|which|where|who|whose|why|how)\b(?! about| come| an?\b)|什么|哪|谁|怎[么样]|如何|多[少长远大久重高]|几(?!乎)
  closed_question: >-
    ^(?:is|are|was|were|do|does|did|has|have|can|could|will|would|should|must)\b|吗|是否|还是|(?P<verb>[一-鿿])[不没](?P=verb)
  # It asks for agreement, and not for thought.
  tag: >-
    ^(?:(?:is|was|did|does|do) (?:it|you|they)|(?:do you )?agree|(?:you )?see(?: why| that| it)?|[对是好行]吗|可以吗|你?同意吗|对不对|是不是|好不好|行不行)\W*$|吧\?
  # It sends the student back to something.
  checking: >-
    ^(?:(?:double.|re-?)?check|verify|test|make sure(?! you| to)|(?:(?:have|take) \w+ (?:\w+ )?)?look (?:at(?! (?:that|you)\b)|back|again|inside|over|closely|carefully)|go back|compare|(?:re-?)?read|re-?(?:do|think|calculate|consider|visit|work)|estimate|think (?:again|about)|explain|see whether)\b|^(?=(?:work|try|do|add|subtract|multiply|divide|count|calculate)\b.*\b(?:again|once more)\b)|(?:^|(?<=[再请来先细法诀式你]))(?:检查|核对|验算|比较)|(?:检查|核对|验算|比较)一[下遍]|(?:检查|核对|验算)(?=。?$)(?<![起过了].{2})|估一?[估算]|重新|重算|查一?查|对一[对下]|比一比|想一?想|看一?看(?!\W*$)|再[看读算想]一|再[看读想]|读一[读遍下]
  # The check or the objection is not one for the student to act on here.
  other_business: >-
    \b(?:next|other|another) (?:problem|question|one)\b|\bi\b|下一题|我(?!们)|以为|大家|(?:检查|核对|验算|比较|看|算)[过了]
  # It tells the student to do something. That redirects only where it brings in what the working lacks.
  instruction: >-
    ^(?:add|subtract|multiply|divide|take|use|find|work|put|change|start|double|halve|count|give|copy|write|remember|include|try)\b|\b(?:should|needs?|must|ha(?:ve|s) to|asks?)\b|应该?|该|要|把|用|还[得需]|再|问的?是?
  # In a question, it puts the thing in doubt.
  doubt: >-
    \b(?:really|sure|true|so\?|or|should|could|possible|sense|reasonable|match\w*|agree|same|fit|than|as (?:much|many)|only|all|every|both|why|where did|how did|come from|means?|tell you|stand for|would|can|enough|(?:right|correct)\?)(?!\w)|真的?|确定|还是|应?该|可?能|会|合理|一[样致]|对得上|对不对|对吗|正确吗|为什么|怎么|哪[里儿]来|表示|比|只|都|够
  # It says that something is wrong.
  objection: >-
    \b(?:wrong|incorrect|mistake|error|slip(?:ped)?|forgot(?:ten)?|missed|missing|misread|miscopied|swapped|left out|too (?:big|large|small|many|much|few|high|low|soon)|instead|rather than|(?:not|n't) (?:quite )?(?:right|correct)|not quite)\b|(?<![没不])(?<!没有)错|(?<!对)不对|不正确|不一[样致]|不够|不止|对不上|找不到|还没|笔误|漏|丢了|忘了|[写弄算]反|颠倒|[抄看]成|[多少][写算加乘添]了|太[大小多少]|改[成回为]|换成|而不是
  negation: >-
    \b(?:no|not|never|nothing|nobody|none|cannot|without|hardly)\b|n't|[不没别无勿甭]
  # It has the form of a question or an objection, and may mean the opposite.
  rhetorical: >-
    \bor what\b|\bwhy (?!(?:is|are|was|were|do|does|did|has|have|you|your|the)\b)[a-z]|\bwhy is \W?\d|\b(?:how|who|why)\b.*\b(?:wrong|incorrect|mistake|error)\b|\b(?:wrong|mistake|error) to\b|\b(?:i|be) (?:was |am |an? )?(?:wrong|mistake)|难道|何必|为什么还?要[改换再检重]|(?:怎么|谁说|哪[会能有]).*(?:错|不对)|我.?错
  # It reports what the student did, and does not adopt it.
  report: >-
    ^(?:you(?:'ve| have)? (?:\w+ed|got|found|wrote|written|did|said|say|took|put|have)|in|if|when|your)\b|^(?:[第最].{0,4})?你|^如果|[里中]\W*$
  back_reference: >-
    \b(?:it|that|this|them|those|there|answer|result|everything)\b|[这那它]|答案|结果|得数|全[部都]?
  moving_on: >-
    \b(?:next|go on|move on|other problem)\b|接下来|下一[步题]|继续
  # It is kind about the effort, and says nothing of the result.
  courtesy: >-
    \b(?:(?:that's|that is|this is) an? )?(?:good|nice|great) (?:try|start|effort|attempt)\b|\b(?:thank you|thanks|almost|nearly|hmm+)\b|别着?急|没关系|谢谢
  # The plainest approval. It only spares a model the question, since these words are not neutral in any case.
  approval: >-
    \b(?:right|correct(?:ly)?|yes|good|great|perfect|fine|well|keep|stay|stick)\b|[对好棒]|正确|(?:没有?|不)错|保持
  # In a question or after "whether", these ask for a verdict and give none.
  whether: >-
    \b(?:whether|if|make sure)\b|是否|对不对
  asked_verdict: >-
    \b(?:right|correct)\b(?=\W*$)|(?:对了?|正确)(?=吗|\W*$)
  idiom: >-
    \bor not\b|(?P<verb>[一-鿿])[不没](?P=verb)|才对|核对|对得上|对照|对一[对下]|^correct (?=the|your)|正好|好像|就好|刚好|[算改]好|改过来|不到|不过|分别
  person: >-
    \b(?:you|your|we|i|answer|result|working)\b|[你我]|答案|结果
  # It gives no praise or blame, and makes the student's number the answer all the same.
  adoption: >-
    ^(?:use|write|put|take|give|go)\b|\b(?:answer|result|it is|it's|that's|that is|should|must)\b|^就?[用写]|答案|就是|所以是|应该
  # It names a part of the work, so that a verdict in it is not on the whole.
  part: >-
    \b(?:first|second|steps?|plan|idea|set it up|so far|digits?|both)\b|第|前面|步|过程|算式|思路
  # It sends the student to where a number should have come from.
  source: >-
    \b(?:problem|question|story|working|step|line|asks?)\b|题|算式|步
  redirection: >-
    \b(?:question|problem) (?:asks|is asking|says)\b|题目?[里中]?(?:问|说|要求)
  looking_back: >-
    \b(?:did|was|were)\b|[用写算]的
  contrast: >-
    ^(?:but|yet|however)\b|\bonly\b|^(?:但|可是?|不过)|可是|只[有是求算减加]
  addition: '\+|\b(?:add|plus)|加|合起来'
  subtraction: '\d ?- ?\d|\b(?:subtract|minus|away|take off)|减|去掉'
  multiplication: '[×*]|\b(?:multipl|times|doubl|tripl)|乘'
  division: '÷|\b(?:divid|divis|halv|shar)|除'
  operation: '[+×*÷加减乘除]|\d - \d|\b(?:add|plus|subtract|minus|away|multipl|times|divid)'

# English words count in any inflection, and Chinese ones by the character.
neutral: >-
  a an the this that these those it its it's they them their there here he she him her his you your you've we us our
  i me my one ones is are was were be been being am do does did done doing has have had can could will would should
  must might may what what's which where who whose why how when whether if because since while until and or but so
  then than as of to in into on onto at by for from with about over under up down out off back between before after
  through per against inside around each every all both any some other another either more most less least fewer many
  much few only just also too again still already yet now first second third last final next earlier later once twice
  same different together altogether whole part rest left own way please let let's really actually carefully slowly
  get got give gave given take took taken make made go went gone goes come came put use find found tell told say said
  ask mean meant need want write wrote written read show see look think thought try know happen start begin began end
  finish turn become bring include leave appear belong represent stand describe decide choose chose notice
  remember mention compare match agree fit check copy count draw picture imagine work calculate calculation solve
  add addition plus sum subtract subtraction minus away difference multiply multiplication times product divide
  division share split group lot equal double triple half halve quarter round exact exactly estimate convert carry
  borrow operation method sign bracket order step line equation number digit place column ten hundred thousand
  million zero point decimal fraction numerator denominator percent percentage unit amount quantity total result
  answer value question problem story sentence word information big bigger large larger small smaller long longer
  short shorter high higher low lower far near extra single remain increase decrease cost price pay paid spend spent
  buy bought sell sold earn money dollar cent time hour minute day week month year old age speed rate distance length
  weight weigh measure average people person thing sure sense true possible reasonable
  everything anything something anyone everyone anywhere you're we're that's there's arrive reach land stop follow
  hold cover fill full empty lose lost gain rise rose gap worth kind set pair row piece box item trip clock past
  cheaper dearer faster slower older younger heavier lighter alone apart instead afterwards according move shift child animal
  two three four five six seven eight nine new store school mile combine pound student friend eat ate eaten feet
  foot class house during home water car fourth fifth sixth brother sister mother father parent family book receive
  food bag discount current run ran contain sale game ounce square save inch page profit side gallon entire shop
  dozen morning afternoon evening night tall pack bill cup original team travel ticket previous slice charge drive
  drove driven cut bottle drink drank collect score girl boy children kid adult man men woman women baby today
  yesterday size walk room height meter metre complete play term purchase build job weekend weekday liter litre
  figure area ago pick raise tank customer daily catch member produce kg cm km ratio ride expense wide mph initial
  remainder tax type capacity evenly account fee win won expensive cheap require supply among regular normal usual
  space maximum minimum batch grow income width volume gram kilogram kilometer package payment reduce send sent
  serve return along period above below remove little due pass fall fell cook bake wear fly swim sit live die born
  heavy light early late young cheapest twenties tens hundreds tenth hundredth pizza cake pie chocolate coin packet
  pile portion leftover factor multiple power root base scale chunk bit instance example suppose pretend diagram bar
  chart sketch label underline fact detail clue list refer relate relation relationship connect depend apply
  separate repeat undo reverse inverse opposite swap exchange regroup rewrite recount trace locate identify
  interpret determine obtain expect predict guess roughly approximately beginning middle ending somewhere elsewhere
  whereas though although unless including includes toward towards across nearest closest nearer exceed beyond
  within overall individual individually separately respectively normally usually initially originally currently
  finally change seem sensible very outside whom anywhere test redo
  的地得了着过吗呢啊呀是在有和与跟或还也又再才都只就把被给从到向往用以为于之其所而且但可能会要该应需请让
  你我他她它们这那哪谁什么怎样如何几多少每各另别个些次遍步行位种份件条只本块支张道组段部分下上前后里中间外末尾头
  先最第已经刚原来现总共合起全整同相反大小长短高低远近快慢重新剩余差倍半两
  加减乘除算计式运法求问题目答案结果数字量值和积商等写读看想说做找出去拿掉放回成变换抄列画表示意思指代
  检查核验估比较条件关系顺序括号符进退借口诀竖点零十百千万单率平均准确精四舍五入似完理真定够致否
  钱元美价费花买卖赚付时天周月年岁钟速度路程米克人东西按根据照仔细清楚候
  一二三七八九六面子儿越约事吃喝走开挣收省添移接连当作直明然眼底老师自己哦嘛么拼凑倒试附笔配调整每批堆排层线标置源方便宜肯背紧光注啦扩取母
  车学水书妈生树棵厘形班球工校体辆公甲吨乙级爸修装宽家包场盒店今边园某箱纸午页跳图绳至片电打队售机跑朵产盆袋距瓶
  飞参名男油池带站动知若圆物楼发女内游故赛船台养教室节筐离色实占增朋友弟项品折质住坐文哥停客束套服超料期际食角货
  达由轮话款颗区市房厂圈驶记围隔制存送日具龄门将备桶升税盘活购剪摆租户化建因称获课枚杯员提早则领空昨即流象语规使
  造深息资始截搬消额瓦旁左右初终曾仅甚更许概略猜假设例俩仨双捆串趟顿餐群伙孩姐妹丈夫妻爷奶亲薪赔亏损盈利润扣涨降
  缩尽缺欠补齐拆并混弄叠累逐依首止途返容温心观察念句词含义解释描述叙告诉认识判断推导证替属联信供改却
