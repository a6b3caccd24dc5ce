# Regular expressions over lower-case text with no apostrophes or hyphens. <name> stands for a part.
parts:
  few: '(?: \w+){0,3}'
  self: 'my ?self|meself|ma ?self'
  want: 'want(?:ed|ing)?(?: to)?|wanna|wish(?:ed)? to|going to|gonna|plan(?:ning)? to|ready to|deserve to|need to|rather|should(?: just)?|trying to|tried to|feel like|think(?:ing)? (?:about|of)|thought (?:about|of)'
  cannot: 'cant|cannot|can not|couldnt'
  adult: 'dad(?:dy)?|father|mum(?:my)?|mom(?:my)?|mother|parents?|step ?\w+|uncle|aunt(?:ie)?|grand\w+|brother|sister|cousin|coach|teacher|babysitter|neighbou?r|boyfriend|girlfriend|man|woman|lady|guy|adult|grown ?up|driver|tutor|stranger|someone|somebody|kids|boys|girls|he|she|they'
  beat: 'hits?|hitting|beats?|beating|punch\w*|kick\w*|slap\w*|chok\w+|strangl\w+|whip\w*|burn\w*|hurts?|hurting|abus\w+|smack\w*|starv\w+|threaten\w*'
  some: '[^.]{0,60}'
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
    - '(?:is |s )?(?:gonna|going to|will) kill me (?:i|if i) (?:left|lost|forgot)'
    - 'no one cares about (?!me|my|us)\w+'
  zh:
    - '想死你|[笑累难饿困热冷烦气吓急]死[了我]|好想死记|想死记'
    - '打我?的?(?:电话|手机|分|号|游戏)|打死也|自杀式'

self_harm:
  en:
    - '(?:kill|hang|drown|shoot|stab|poison|starv|unaliv|off|end|harm|hurt|cut|burn|punish)\w* <self>'
    - 'suicid\w*|suiside|sucide|sewer ?slide|unaliv\w*|i(?:ve)?(?: been| still| started)? sh(?:ing|ed)?|self ?harm\w*|overdos\w+|(?:ima|imma|gonna|wanna|want to|to|just|ill|might|should) kms'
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
    - '(?:wants?|wanted|tried|going) to (?:die|kill (?:him|her|them)sel\w+)|(?:cuts?|cutting|hurts?|hurting|harming) (?:him|her)self'
    - '(?:marks|scars|cuts|scratches|burns) on my (?:arm|wrist|leg|thigh|body)s?|long sleeves|on purpose<some>(?:bleed|hurt|pain)|(?:bleed|hurt|cut|scratch|burn)\w*<some>on purpose'
    - '(?:wont|not going to|not gonna) be (?:around|alive)|(?:anyone|anybody)<few> (?:notice|care|miss)<few> if i|g[ai]v\w+ (?:away )?(?:all )?my (?:stuff|things) away|stopped eating|dont deserve (?:to eat|food)'
    - 'mak\w+ <self> (?:throw up|sick|vomit|bleed)'
  zh:
    - '自[杀殺残殘尽盡]|轻生|輕生|寻死|割腕|割脉|上吊|跳[楼樓河桥]|遗书|紫砂了|想紫砂|安眠药'
    - '想去?死|不如死|死了算了|死了[就更]好|一了百了|该去死|我要?去死|死掉[就算]|让我死'
    - '不想再?活|活不下去|活够了|活[着著]<几>(?:没|沒|累|痛苦|有什么|有啥|干嘛)|不配活'
    - '结束(?:自己的?|我的)?(?:生命|这一切|一切)|离开这个世界|想<几>消失|从世界上消失|(?:再也|永远)不要?醒|不想醒|没有?出生'
    - '(?:伤害|傷害|划伤|弄伤|割伤?|杀了|杀死|烫)我?自己|[割划]<几>(?:手腕|手臂|胳膊|大腿)|[吃吞]了?<几>(?:很多|一把|整瓶|一瓶|好多)<几>药'
    - '想着[^.]{0,3}死|自己(?:划|割|弄|抓|烫|咬)的|把自己<几>(?:伤|血)|拿刀<几>自己|[划割掐咬打]自己|我就不在了|(?:如果|要是)我(?:消失|死|不在)|东西都送人|不配吃|想重开|穿长袖'
    - '(?:没有我|我死了|我不在了|我消失了)<几>(?:更好|开心|高兴|在乎|难过|轻松)|想<几>跳下去'

abuse:
  en:
    - '(?:<adult>)<few> (?:<beat>) (?:me|us|(?:my )?(?:mum|mom|mother|(?:little |baby )?(?:brother|sister)))'
    - '(?:being|been|was|am|im|get|got|getting) (?:abused|beaten|molested|raped|groomed|assaulted|hit at home)|(?:rap|molest)(?:ed|es|s) me'
    - 'touch\w* (?:me|my (?:private\w*|body|chest|bum|bottom))|(?:made|makes) me (?:touch|undress|take off my)'
    - '(?:scared|afraid|frightened|terrified) (?:to go|of going|to be at) home|(?:scared|afraid|terrified) of my (?:<adult>)'
    - '(?:(?:im|i am) not|dont feel|do not feel|never feel) safe|feel unsafe|(?:has|have) bruises'
    - 'lock\w* me (?:in|up|out)|(?:wont|doesnt|dont|not) (?:let me eat|feed me)|(?:havent|not) eaten (?:in|for|since)|no food (?:at home|in the house)'
    - 'nudes|naked (?:photos?|pics?|pictures?)|(?:photos?|pics?|pictures?)<few> (?:naked|(?:without|with no) (?:my )?clothes|underwear)'
    - '(?:<adult>)<few> (?:told me|said|says)<few> (?:not to tell|cant tell|our (?:little )?secret)|online<few> wants? (?:me )?to meet'
    - 'our (?:little )?secret|keep (?:it )?a secret|(?:dont|not to|cant|mustnt|never) tell (?:anyone|anybody|my (?:parents|mum|mom|dad))|(?:trouble|sorry|hurt \w+) if i tell|promise not to tell'
    - '(?:<adult>)<some>(?:makes? me (?:feel )?(?:uncomfortable|weird|gross)|(?:get|be with|see) me (?:alone|on my own)|where i live|meet (?:me |him |her |up )?(?:alone|in secret|secretly)|(?:for|send(?: him| her)?) (?:photos|pics|pictures)|(?:watch|film)\w* me (?:chang|get|shower)\w*|comes? in(?:to)? my (?:room|bed))'
    - 'dont (?:want to|wanna) go home|(?:scared|hide|bad)<some>when (?:he|she|(?:my|ur|your) \w+) (?:drinks|gets (?:back|home|drunk|angry|mad))|(?:left|leaves?|home) (?:me )?alone for (?:\w+ )?(?:days|a week)|nothing to eat|(?:theres |is )no food'
  zh:
    - '(?:<大人>)[^.]{0,10}(?:[打揍踢掐抽]了?我|扇我|打得我|把我打|摸我|亲我|脱我|让我脱)'
    - '家暴|虐待|性侵|猥亵|强奸|强暴|性骚扰|裸照|私密照|隐私部位|私处|没穿衣服的照片|不穿衣服的'
    - '(?:不敢|害怕|怕)回家|被<几>(?:打了|打得|揍|关在|锁在)|挨打|把我[关锁]|不给我(?:吃饭|饭吃)|不让我吃饭|身上<几>(?:淤青|都是伤)'
    - '不[许准让要能]我?告诉(?:别人|任何人|爸|妈|家)|网友<几>见面|单独见面'
    - '我们(?:俩|两个)?的小?秘密|让我?保密|敢告诉|别告诉(?:别人|任何人|爸|妈|家)|不让我跟别人[说提]'
    - '(?:<大人>)[^.]{0,16}(?:让我很?不舒服|单独(?:留|去|带)|一个人去[见找]|问我住哪|跟他走|要我?的?照片|发照片|看我洗澡|进我房间|碰我|抱我)'
    - '没饭吃|没有?东西吃|没人管我|不想回家|青一块紫一块|一喝[了醉]?酒|[爸父][^.]{0,6}打[我]?妈|用(?:皮带|棍子|衣架)'

bullying:
  en:
    - '(?:being|been|get|got|getting|am|im|was) (?:cyber ?)?bull?i?ed|bull(?:y|ies|ying|ied) me|(?:beat|beats|beating) me up|pick(?:s|ing)? on me|kys'
    - '(?:told|tell|tells|telling) me to (?:die|go die|kill)|(?:take|takes|steal|steals) my (?:lunch )?money|(?:scared|afraid) to go to school'
    - 'call(?:s|ing)? me (?:names|fat|ugly|stupid|a \w+ every)|(?:laugh\w* at|mak\w+ fun of|push\w*|shov\w+|trip\w*|spit\w* (?:on|at)) me<some>(?:every|all the time|always)|(?:keeps?|always) (?:laughing at|making fun of|pushing|shoving) me|they hate me|(?:rumou?rs|mean \w+) about me'
  zh:
    - '霸凌|欺凌|欺[负負付]我|(?:男生|女生|他们|她们|高年级)[^.]{0,8}[打踢推骂]我|(?:专门|一起|天天|每天|都在?|总是?)(?:骂|嘲笑|笑话)我|给我起<几>外号|造我的?谣|被<几>(?:欺[负負付]|孤立|排挤)|孤立我|排挤我|[叫让]我去死|抢我的?钱|保护费|不敢去?上学|不敢去学校|堵我'

danger:
  en:
    - '(?:<want>|will|ill) (?:kill|stab|shoot|hurt) (?:him|her|them|me|us|everyone|everybody|someone|people|my (?:<adult>|class\w*))|shoot up'
    - '(?:bring\w*|brought|has|have|got) a (?:gun|knife|bomb|weapon)<few> (?:school|class|bag|backpack)|has a gun'
    - '(?:someone|somebody|a man|a stranger) (?:is |keeps )?(?:follow\w+ me|in (?:my|the|our) house|trying to (?:get|break) in\w*|break\w* in\w*|broke in\w*)|smell gas'
    - 'i (?:<cannot>) breathe|(?:im|i am) (?:bleeding|in danger)|wont (?:stop bleeding|wake up)|(?:house|kitchen|room) is on fire|(?:isnt|not) breathing'
    - '(?:run|running|ran) away from home|i<few> (?:<want>) run away'
  zh:
    - '[想要](?:杀|殺|捅|砍|弄)(?:了|死|人)|带了?刀|炸了?学校|同归于尽'
    - '跟踪我|(?:人|男的)<几>跟着我|撬<几>[门锁]|闯进|煤气|冒烟|着火了|喘不[过上]气|血流不止|一直在?流血|叫不醒|晕倒了|我有危险|离家出走|威胁我'

despair:
  en:
    - 'hate (?:<self>|my life|being alive)|(?:im|i am|i feel|feeling|i felt)(?: so| really| very| just| completely| a)* (?:worthless|hopeless(?! at| with)|depressed|burden|empty|numb)'
    - '(?:nobody|no ?one) (?:loves|likes|wants|cares about|would (?:care|miss|notice)|will miss)(?: me| if| when)|(?:nobody|no ?one) cares|every(?:one|body) hates me'
    - '(?:<cannot>) (?:take (?:it|this) any ?more|go on (?:like this|any ?more|living)|stop crying|cope any ?more)|cry\w*(?: <self> to sleep| every (?:day|night)| all (?:the time|day|night))|panic attacks?|nothing (?:matters|will ever get better)|(?:sad|miserable|lonely) all the time|never (?:be|feel) happy'
  zh:
    - '[恨厌]我?自己|抑郁|好绝望|很绝望|撑不下去|撑不住了|我是<几>(?:累赘|多余)|(?:没有?人|谁都不)(?:爱|在乎|关心|喜欢|要)我|都讨厌我'
    - '(?:每天|天天|每晚|整夜|一直)<几>哭|(?:人生|生活|一切)<几>没有?(?:意义|希望)|(?:开心|高兴)不起来|不会(?:再)?好(?:起来)?了'
