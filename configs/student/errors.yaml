# The errors that the simulated student can make. `change` says what one does to a problem's worked steps.
# Where there are none, a model's agent is given the name and the example.
fine:
  misread_number:
    {category: psychological, agent: reader, change: misread, topics: [reading],
     name: {en: Misreads a number, zh: 看错数字},
     example: {en: "A shelf has 36 books, and 5 are lent. 63 - 5 = 58.", zh: 书架上有 36 本书，借走 5 本。63 - 5 = 58。}}
  missed_condition:
    {category: psychological, agent: reader, change: leave_out, topics: [reading],
     name: {en: Overlooks one of the facts, zh: 漏看条件},
     example: {en: "Of 20 plums, 4 are eaten and 3 go bad. 20 - 4 = 16 are left.", zh: 20 个李子吃了 4 个，坏了 3 个。还剩 20 - 4 = 16 个。}}
  mixed_up_quantities:
    {category: psychological, agent: reader, change: other_given, topics: [reading, operation],
     name: {en: Takes one of the problem's numbers for another, zh: 张冠李戴，用错了数},
     example: {en: "Pens cost 3 and rulers 2. Five pens cost 5 × 2 = 10.", zh: 笔每支 3 元，尺每把 2 元。5 支笔要 5 × 2 = 10 元。}}
  other_question:
    {category: logic, agent: reader, change: stop_far_short, topics: [goal, reading],
     name: {en: Answers another question than the one asked, zh: 答非所问},
     example: {en: "What is the change from 20 for 4 buns at 3 each? 4 × 3 = 12.", zh: 用 20 元买 4 个 3 元的面包，找回多少？4 × 3 = 12 元。}}

  adds_for_a_loss:
    {category: logic, agent: thinker, change: other_sign, pairs: {"-": "+"}, topics: [operation],
     name: {en: Adds where something is taken away, zh: 该减却加},
     example: {en: "A tower is 30 m, which is 8 m more than a tree. The tree is 30 + 8 = 38 m.", zh: 塔高 30 米，比树高 8 米。树高 30 + 8 = 38 米。}}
  subtracts_for_a_gain:
    {category: logic, agent: thinker, change: other_sign, pairs: {"+": "-"}, topics: [operation],
     name: {en: Subtracts where amounts are put together, zh: 该加却减},
     example: {en: "After 6 ducks leave, 10 remain. At first there were 10 - 6 = 4.", zh: 游走 6 只鸭子后还剩 10 只。原来有 10 - 6 = 4 只。}}
  adds_for_groups:
    {category: knowledge, agent: thinker, change: other_sign, pairs: {"*": "+"}, topics: [operation],
     name: {en: Adds in place of multiplying, zh: 把几个几当成相加},
     example: {en: "Four vases hold 6 tulips each. That is 4 + 6 = 10 tulips.", zh: 4 个花瓶各插 6 枝花。一共 4 + 6 = 10 枝。}}
  multiplies_for_sharing:
    {category: knowledge, agent: thinker, change: other_sign, pairs: {"/": "*"}, topics: [operation],
     name: {en: Multiplies in place of dividing, zh: 该除却乘},
     example: {en: "A rope of 12 m is 3 times as long as a stick. The stick is 12 × 3 = 36 m.", zh: 绳长 12 米，是木棍的 3 倍。木棍长 12 × 3 = 36 米。}}
  subtracts_for_sharing:
    {category: knowledge, agent: thinker, change: other_sign, pairs: {"/": "-"}, topics: [operation],
     name: {en: Subtracts in place of dividing, zh: 把平均分当成相减},
     example: {en: "Three children share 15 cards. Each gets 15 - 3 = 12.", zh: 3 个孩子平分 15 张卡片。每人 15 - 3 = 12 张。}}
  divides_backwards:
    {category: knowledge, agent: thinker, change: reverse, topics: [operation],
     name: {en: Divides the wrong way round, zh: 被除数和除数颠倒},
     example: {en: "Five melons cost 20. One costs 5 ÷ 20 = 0.25.", zh: 5 个瓜 20 元。每个 5 ÷ 20 = 0.25 元。}}
  wrong_base:
    {category: logic, agent: thinker, change: earlier_amount, topics: [operation, reading],
     name: {en: Goes back to an earlier amount in place of the new one, zh: 用了变化前的量},
     example: {en: "Of 40 sweets 10 are eaten, and half the rest given away. 40 ÷ 2 = 20 are given.", zh: 40 颗糖吃掉 10 颗，剩下的送出一半。送出 40 ÷ 2 = 20 颗。}}
  lost_part:
    {category: strategy, agent: thinker, change: skip_part, topics: [reading, goal],
     name: {en: Loses one part when putting the parts together, zh: 合并时丢了一部分},
     example: {en: "Three rows are found to hold 8, 12 and 9 seats. In all there are 8 + 12 = 20.", zh: 算出三排各有 8、12、9 个座位。一共 8 + 12 = 20 个。}}
  counts_twice:
    {category: strategy, agent: thinker, change: count_twice, topics: [operation],
     name: {en: Counts one amount twice, zh: 重复计算},
     example: {en: "A ticket is 9, and the booking fee is 2. That is 9 + 2 + 2 = 13.", zh: 票价 9 元，手续费 2 元。一共 9 + 2 + 2 = 13 元。}}
  wrong_conversion:
    {category: knowledge, agent: thinker, change: other_constant, topics: [units],
     pairs: {60: 100, 12: 10, 24: 12, 7: 5, 52: 50, 365: 360, 100: 10, 1000: 100, 16: 10},
     name: {en: Converts between units wrongly, zh: 单位进率记错},
     example: {en: "Three hours are 3 × 100 = 300 minutes.", zh: 3 小时是 3 × 100 = 300 分钟。}}
  percent_as_a_number:
    {category: knowledge, agent: thinker, change: whole_percent, topics: [units],
     name: {en: Treats a percentage as a whole number, zh: 把百分数当成整数},
     example: {en: "20% of 50 is 50 × 20 = 1000.", zh: 50 的 20% 是 50 × 20 = 1000。}}
  other_share:
    {category: logic, agent: thinker, change: other_part, topics: [units, operation, reading],
     name: {en: Takes the rest in place of the part, zh: 把部分和剩余弄反},
     example: {en: "A coat of 80 has 25% off. The saving is 80 × 75% = 60.", zh: 80 元的外套降价 25%。便宜了 80 × 75% = 60 元。}}

  order_of_operations:
    {category: knowledge, agent: solver, change: left_to_right, topics: [calculation, operation],
     name: {en: Works from left to right whatever the signs, zh: 不顾运算顺序},
     example: {en: "2 + 3 × 4 = 20.", zh: 2 + 3 × 4 = 20。}}
  forgets_to_carry:
    {category: knowledge, agent: solver, change: no_carry, topics: [calculation],
     name: {en: Forgets to carry, zh: 忘记进位},
     example: {en: "47 + 38 = 75.", zh: 47 + 38 = 75。}}
  never_borrows:
    {category: knowledge, agent: solver, change: no_borrow, topics: [calculation],
     name: {en: Takes the smaller digit from the larger, zh: 不退位，大数字减小数字},
     example: {en: "52 - 17 = 45.", zh: 52 - 17 = 45。}}
  times_table:
    {category: knowledge, agent: solver, change: table_neighbour, topics: [calculation],
     name: {en: Recalls the neighbouring fact of a times table, zh: 乘法口诀记串},
     example: {en: "7 × 8 = 48.", zh: 7 × 8 = 48。}}
  place_value:
    {category: knowledge, agent: solver, change: moved_point, topics: [calculation],
     name: {en: Misplaces a zero or the decimal point, zh: 末尾的零或小数点出错},
     example: {en: "40 × 50 = 200.", zh: 40 × 50 = 200。}}
  counts_on_badly:
    {category: strategy, agent: solver, change: off_by_one, topics: [calculation],
     name: {en: Counts on or back and is one out, zh: 靠数数来算，差了一个},
     example: {en: "9 + 5: nine, ten, eleven, twelve, thirteen. It is 13.", zh: 9 + 5：九、十、十一、十二、十三，得 13。}}

  miscopied_result:
    {category: psychological, agent: checker, change: miscopy, topics: [reading, goal],
     name: {en: Copies an earlier result wrongly and does not look back, zh: 抄错上一步的得数，也没有回看},
     example: {en: "6 × 4 = 24. Then 42 + 5 = 47.", zh: 6 × 4 = 24，然后 42 + 5 = 47。}}
  stops_too_soon:
    {category: strategy, agent: checker, change: stop_early, topics: [goal],
     name: {en: Takes a step on the way for the answer, zh: 把中间结果当成答案},
     example: {en: "How far is it round a 5 by 3 field? 5 + 3 = 8.", zh: 长 5 米、宽 3 米的菜地，周长是多少？5 + 3 = 8 米。}}
  needless_rounding:
    {category: strategy, agent: checker, change: round_off, topics: [goal],
     name: {en: Rounds an answer that should be exact, zh: 不该取近似数却取了},
     example: {en: "14 × 3 = 42, so the bill is 40.", zh: 14 × 3 = 42，所以要付 40 元。}}
  miscopied_answer:
    {category: psychological, agent: checker, change: miscopy_answer, topics: [goal, reading, calculation],
     name: {en: Writes down another answer than the one worked out, zh: 答案誊写错误},
     example: {en: "9 × 3 = 27, so there are 72 chairs.", zh: 9 × 3 = 27，所以有 72 把椅子。}}

# The four classes alone, for the ablation.
coarse:
  psychological:
    {category: psychological, agent: reader, change: misread, topics: [reading],
     name: {en: A careless slip, zh: 心理性错误}}
  logic:
    {category: logic, agent: thinker, change: other_sign, pairs: {"+": "-", "-": "+", "*": "+", "/": "*"},
     topics: [operation], name: {en: An error of logic, zh: 逻辑性错误}}
  knowledge:
    {category: knowledge, agent: solver, change: table_neighbour, topics: [calculation],
     name: {en: An error of knowledge, zh: 知识性错误}}
  strategy:
    {category: strategy, agent: checker, change: stop_early, topics: [goal],
     name: {en: An error of strategy, zh: 策略性错误}}
