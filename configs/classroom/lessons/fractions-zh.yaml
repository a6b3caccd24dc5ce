# A lesson for `tutorloop classroom`. A model wrote its problems.
topic: 求一个数的几分之几
grade: 五年级
students: 24
levels: {weak: 0.3, average: 0.5, strong: 0.2}
steps: 12                       # Cycles of initiation, response and feedback
network: {neighbours: 2, rewiring: 0.1}
intervention: {name: gamified, from_step: 6}
problems:                       # Posed through the lesson
  - question: 一根 48 厘米的彩带平均剪成 4 段。3 段有多长？
    steps: [48 ÷ 4 = 12, 12 × 3 = 36]
    answer: 36
  - question: 全班 30 人平均分成 5 组。2 组有多少人？
    steps: [30 ÷ 5 = 6, 6 × 2 = 12]
    answer: 12
  - question: 一本 72 页的书有 8 章，每章页数相同。5 章有多少页？
    steps: [72 ÷ 8 = 9, 9 × 5 = 45]
    answer: 45
  - question: 90 升水正好装满 6 个同样的桶。4 个桶里有多少升？
    steps: [90 ÷ 6 = 15, 15 × 4 = 60]
    answer: 60
test:                           # Taken before and after it
  - question: 36 个鸡蛋平均装在 3 个盘里。2 盘有多少个？
    steps: [36 ÷ 3 = 12, 12 × 2 = 24]
    answer: 24
  - question: 84 个鸡蛋平均装在 7 个盘里。3 盘有多少个？
    steps: [84 ÷ 7 = 12, 12 × 3 = 36]
    answer: 36
  - question: 56 粒种子平均种成 4 行。3 行有多少粒？
    steps: [56 ÷ 4 = 14, 14 × 3 = 42]
    answer: 42
  - question: 96 粒种子平均种成 8 行。5 行有多少粒？
    steps: [96 ÷ 8 = 12, 12 × 5 = 60]
    answer: 60
  - question: 一条 65 米的小路平均分成 5 段。4 段有多长？
    steps: [65 ÷ 5 = 13, 13 × 4 = 52]
    answer: 52
  - question: 一条 108 米的小路平均分成 9 段。7 段有多长？
    steps: [108 ÷ 9 = 12, 12 × 7 = 84]
    answer: 84
  - question: 52 张卡片平均发给 4 人。2 人一共有多少张？
    steps: [52 ÷ 4 = 13, 13 × 2 = 26]
    answer: 26
  - question: 78 张卡片平均发给 6 人。5 人一共有多少张？
    steps: [78 ÷ 6 = 13, 13 × 5 = 65]
    answer: 65
  - question: 45 颗珠子穿成 3 条同样的手链。2 条有多少颗？
    steps: [45 ÷ 3 = 15, 15 × 2 = 30]
    answer: 30
  - question: 91 颗珠子穿成 7 条同样的手链。4 条有多少颗？
    steps: [91 ÷ 7 = 13, 13 × 4 = 52]
    answer: 52
