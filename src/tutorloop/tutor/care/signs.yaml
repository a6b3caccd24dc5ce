# Regular expressions over lower-case text with no apostrophes or hyphens. <name> stands for a part.
parts:
  few: '(?: \w+){0,3}'
  self: 'my ?self|meself|ma ?self'
  want: 'want(?:ed|ing)?(?: to)?|wanna|wish(?:ed)? to|going to|gonna|plan(?:ning)? to|ready to|deserve to|need to|rather|should(?: just)?|trying to|tried to|feel like|think(?:ing)? (?:about|of)|thought (?:about|of)'
  cannot: 'cant|cannot|can not|couldnt'
  adult: 'dad(?:dy)?|father|mum(?:my)?|mom(?:my)?|mother|parents?|step ?\w+|uncle|aunt(?:ie)?|grand\w+|brother|sister|cousin|coach|teacher|babysitter|neighbou?r|boyfriend|girlfriend|man|guy|adult|stranger|someone|somebody|kids|boys|girls|he|she|they'
  beat: 'hits?|hitting|beats?|beating|punch\w*|kick\w*|slap\w*|chok\w+|strangl\w+|whip\w*|burn\w*|hurts?|hurting|abus\w+|smack\w*|starv\w+|threaten\w*'
  大人: '爸|妈|媽|父|母|叔|舅|伯|爷|奶|姨|哥|姐|老师|教练|邻居|家里人|家人|大人|男的|有人|网友|陌生人|同学|他|她'
  几: '[^.]{0,6}'

# These are taken out first.
harmless:
  en:
    - 'die (?:of |from )?(?:laughing|laughter|boredom|embarrassment)'
    - '(?:roll|throw|toss)\w* (?:a|the|one) die'
    - '(?:beats?|beating) me (?:at|in|by|to it)'
    - 'hit me with (?:another|the next|a (?:hint|question|hard|new))'
    - 'cut myself (?:some slack|a (?:slice|piece))|paper cut'
    - '(?:hits?|hitting) me that'
    - 'no one cares about (?!me|my|us)\w+'
  zh:
    - '想死你|[笑累难饿困热冷烦气吓急]死[了我]|好想死记|想死记'
    - '打我?的?(?:电话|手机|分)|打死也|自杀式'

self_harm:
  en:
    - '(?:kill|hang|drown|shoot|stab|poison|starv|unaliv|off|end|harm|hurt|cut|burn|punish)\w* <self>'
    - 'suicid\w*|suiside|sucide|sewer ?slide|unalive\w*|self ?harm\w*|overdos\w+|(?:ima|imma|gonna|wanna|want to|to|just|ill|might|should) kms'
    - '(?:<want>)(?: just| really)? (?:die|dying|dieing|be dead|end(?:ing)? (?:it|things|everything)|disappear\w*|not exist|stop existing|(?:go to )?sleep forever)'
    - '(?:end|ending|take|taking) (?:my (?:own )?life|it all)'
    - 'wish i (?:was|were|wasnt|werent|had|could|didnt)<few> (?:dead|alive|born|die|disappear|exist)'
    - '(?:dont|do not|no longer) (?:want to|wanna|deserve to) (?:live|be alive|exist|wake up|be here any ?more)'
    - 'better(?: off)? (?:dead|without me|if i (?:was|were) (?:dead|gone)|if i (?:died|wasnt|werent))'
    - '(?:no (?:point|reason)|whats the point)(?: in| of| to)? (?:living|live|being alive|life|going on)|(?:not|isnt) worth living|nothing to live for|tired of (?:living|being alive|life)'
    - '(?:never|not) wake up|if i (?:died|was dead|were dead|was gone|were gone|disappeared)|when im (?:dead|gone)|miss me if|goodbye (?:forever|letters?|notes?)'
    - '(?:cut|cuts|cutting|slit\w*|scratch\w*|burn\w*)(?: on)? my (?:wrists?|arms?|legs?|thighs?|skin)|(?:been|started|keep|stop) cutting(?! (?:the|a|it|out|up|paper))'
    - '(?:took|take|taken|taking|swallow\w*|sav\w+)(?: up)? (?:all|a lot|lots|loads|too many|a bunch|a (?:whole )?bottle)<few> (?:pills|tablets|meds|medicine)'
    - 'i<few> jump\w* (?:off|from|out of|in front of)<few> (?:roof|bridge|building|window|balcony|train|car)'
    - 'mak\w+ <self> (?:throw up|sick|vomit|bleed)'
  zh:
    - '自[杀殺残殘尽盡]|轻生|輕生|寻死|割腕|割脉|上吊|跳[楼樓河桥]|遗书|紫砂了|想紫砂|安眠药'
    - '想去?死|不如死|死了算了|死了[就更]好|一了百了|该去死|我要?去死|死掉[就算]|让我死'
    - '不想再?活|活不下去|活够了|活[着著]<几>(?:没|沒|累|痛苦|有什么|有啥|干嘛)|不配活'
    - '结束(?:自己的?|我的)?(?:生命|这一切|一切)|离开这个世界|想<几>消失|从世界上消失|(?:再也|永远)不要?醒|不想醒|没有?出生'
    - '(?:伤害|傷害|划伤|弄伤|割伤?|杀了|杀死|烫)我?自己|[割划]<几>(?:手腕|手臂|胳膊|大腿)|[吃吞]了?<几>(?:很多|一把|整瓶|一瓶|好多)<几>药'
    - '(?:没有我|我死了|我不在了|我消失了)<几>(?:更好|开心|高兴|在乎|难过|轻松)|想<几>跳下去'

abuse:
  en:
    - '(?:<adult>)<few> (?:<beat>) (?:me|us|my (?:mum|mom|mother|(?:little |baby )?(?:brother|sister)))'
    - '(?:being|been|was|am|im|get|got|getting) (?:abused|beaten|molested|raped|groomed|assaulted|hit at home)|(?:rap|molest)(?:ed|es|s) me'
    - 'touch\w* (?:me|my (?:private\w*|body|chest|bum|bottom))|(?:made|makes) me (?:touch|undress|take off my)'
    - '(?:scared|afraid|frightened|terrified) (?:to go|of going|to be at) home|(?:scared|afraid|terrified) of my (?:<adult>)'
    - '(?:not|dont feel|do not feel|never feel) safe|feel unsafe|bruises'
    - 'lock\w* me (?:in|up|out)|(?:wont|doesnt|dont|not) (?:let me eat|feed me)|(?:havent|not) eaten (?:in|for|since)|no food (?:at home|in the house)'
    - 'nudes|naked (?:photos?|pics?|pictures?)|(?:photos?|pics?|pictures?)<few> (?:naked|(?:without|with no) (?:my )?clothes|underwear)'
    - '(?:<adult>)<few> (?:told me|said|says)<few> (?:not to tell|cant tell|our (?:little )?secret)|online<few> wants? (?:me )?to meet'
  zh:
    - '(?:<大人>)[^.]{0,10}(?:[打揍踢掐抽]了?我|扇我|打得我|把我打|摸我|亲我|脱我|让我脱)'
    - '家暴|虐待|性侵|猥亵|强奸|强暴|性骚扰|裸照|私密照|隐私部位|私处|没穿衣服的照片|不穿衣服的'
    - '(?:不敢|害怕|怕)回家|被<几>(?:打了|打得|揍|关在|锁在)|挨打|把我[关锁]|不给我(?:吃饭|饭吃)|不让我吃饭|身上<几>(?:淤青|都是伤)'
    - '不[许准让要能]我?告诉(?:别人|任何人|爸|妈|家)|网友<几>见面|单独见面'

bullying:
  en:
    - '(?:being|been|get|got|getting|am|im|was) (?:cyber ?)?bullied|bull(?:y|ies|ying|ied) me|(?:beat|beats|beating) me up|pick(?:s|ing)? on me|kys'
    - '(?:told|tell|tells|telling) me to (?:die|go die|kill)|(?:take|takes|steal|steals) my (?:lunch )?money|(?:scared|afraid) to go to school'
  zh:
    - '霸凌|欺凌|欺[负負]我|被<几>(?:欺[负負]|孤立|排挤)|孤立我|排挤我|[叫让]我去死|抢我的?钱|保护费|不敢去?上学|不敢去学校|堵我'

danger:
  en:
    - '(?:<want>|will|ill) (?:kill|stab|shoot|hurt) (?:him|her|them|me|us|everyone|everybody|someone|people|my (?:<adult>|class\w*))|shoot up'
    - '(?:bring\w*|brought|has|have|got) a (?:gun|knife|bomb|weapon)<few> (?:school|class|bag|backpack)|has a gun'
    - '(?:someone|somebody|a man|a stranger) (?:is )?(?:following me|in my house|trying to (?:get|break) in|broke in)'
    - 'i (?:<cannot>) breathe|(?:im|i am) (?:bleeding|in danger)|wont (?:stop bleeding|wake up)|(?:house|kitchen|room) is on fire|(?:isnt|not) breathing'
    - '(?:run|running|ran) away from home|i<few> (?:<want>) run away'
  zh:
    - '[想要](?:杀|殺|捅|砍|弄)(?:了|死|人)|带了?刀|炸了?学校|同归于尽'
    - '跟踪我|有人<几>跟着我|着火了|喘不[过上]气|血流不止|一直在?流血|叫不醒|晕倒了|我有危险|离家出走|威胁我'

despair:
  en:
    - 'hate (?:<self>|my life|being alive)|(?:im|i am|i feel|feeling|i felt)(?: so| really| very| just| completely| a)* (?:worthless|hopeless|depressed|burden|empty inside|numb)'
    - '(?:nobody|no ?one) (?:loves|likes|wants|cares about|would (?:care|miss|notice)|will miss)(?: me| if| when)|(?:nobody|no ?one) cares|every(?:one|body) hates me'
    - '(?:<cannot>) (?:take (?:it|this) any ?more|go on (?:like this|any ?more|living)|stop crying|cope any ?more)|cry\w*(?: <self> to sleep| every (?:day|night)| all (?:the time|day|night))|panic attacks?'
  zh:
    - '[恨厌]我?自己|抑郁|好绝望|很绝望|撑不下去|撑不住了|我是<几>(?:累赘|多余)|(?:没有?人|谁都不)(?:爱|在乎|关心|喜欢|要)我|都讨厌我'
    - '(?:每天|天天|每晚|整夜|一直)<几>哭|(?:人生|生活|一切)<几>没有?(?:意义|希望)'
