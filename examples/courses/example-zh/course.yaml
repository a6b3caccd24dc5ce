# 一门小课程，五类任务各两个。同一文件夹里的其他文件是课程资料。
title: 山里的一周
reveal_after: 3

# 每个概念，以及学它之前要先掌握的概念。
concepts:
  读懂故事: []
  体会意象: [读懂故事]
  读懂说明: []
  分数: []
  水的三态: [读懂说明]

tasks:
  - id: lamp-why
    description: 阅读《山路上的灯》。
    question: 守林人为什么每天傍晚把灯挂到路口？
    answer: 给放学的孩子照路
    concepts: [读懂故事]
    domain: literary_reading
    reading: 故事.md
    checks:
      - {question: 守林人生病那天，是谁挂的灯？, answer: 小禾}
  - id: lamp-change
    description: 阅读《山路上的灯》。小禾对守林人的看法在哪里变了？是什么改变了她？
    concepts: [读懂故事]
    domain: literary_reading
    reading: 故事.md
    checks:
      - {question: 小禾起初为什么怕守林人？, answer: 他从来不笑}

  - id: poem-picture
    description: 读小诗《山雾》。选出你最喜欢的一个画面，说说它带给你什么感受。
    concepts: [体会意象]
    domain: literary_appreciation
    reading: 小诗.txt
    checks:
      - {question: 诗里把山顶比作什么？, answer: 小岛}
  - id: poem-person
    description: 《山雾》把雾当作人来写。找出这样的句子，说说这样写好在哪里。
    concepts: [体会意象]
    domain: literary_appreciation
    reading: 小诗.txt
    checks:
      - {question: 把事物当作人来写，是什么修辞手法？, answer: 拟人}

  - id: gauge-place
    description: 阅读《自制雨量器》。
    question: 雨量器应该放在什么样的地方？
    answer: 空旷的平地
    concepts: [读懂说明]
    domain: technical_reading
    reading: 雨量器.md
    checks:
      - {question: 瓶底放石子是为了防止什么？, answer: 被风吹倒}
  - id: gauge-reading
    description: 阅读《自制雨量器》。
    question: 下雨后，水面在离瓶底 67 毫米的地方。这场雨的雨量是多少毫米？
    steps: [零刻度离瓶底 40 毫米, 67 - 40 = 27]
    answer: 27
    concepts: [读懂说明]
    domain: technical_reading
    reading: 雨量器.md
    checks:
      - {question: 另一场雨后，水面离瓶底 55 毫米。雨量是多少毫米？, answer: 15}

  - id: fraction-steps
    question: 上山的路有 360 级台阶，你已经走了 $\frac{2}{3}$。你走了多少级？
    steps: [360 ÷ 3 = 120, 120 × 2 = 240]
    answer: 240
    concepts: [分数]
    domain: scientific_problem
    checks:
      - {question: '28 的 $\frac{3}{4}$ 是多少？', answer: 21}
  - id: fraction-basket
    question: 一筐栗子，上午卖了 $\frac{1}{4}$，下午卖了 $\frac{2}{3}$。一共卖了这筐栗子的几分之几？
    steps: [1/4 = 3/12，2/3 = 8/12, 3/12 + 8/12 = 11/12]
    answer: 11/12
    concepts: [分数]
    domain: scientific_problem
    checks:
      - {question: '$\frac{1}{2} + \frac{1}{3}$ 等于多少？', answer: 5/6}

  - id: water-dew
    description: 夜里没有下雨，早上草叶上却有水珠。这些水是从哪里来的？
    concepts: [水的三态]
    domain: scientific_concept
    checks:
      - {question: 水蒸气遇冷变成水，这个过程叫什么？, answer: 凝结}
  - id: water-clothes
    description: 湿衣服没有被烧开，也会慢慢变干。衣服里的水到哪里去了？
    concepts: [水的三态]
    domain: scientific_concept
    checks:
      - {question: 同样的湿衣服，摊开晾和揉成一团，哪种干得快？, answer: 摊开晾}
