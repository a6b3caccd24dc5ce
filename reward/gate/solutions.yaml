# Students' solutions, one right and one wrong for each problem. The gate puts both to the candidate and to production.
# They are model-written. `steps` is the right working, and `wrong` has its first wrong step at `first_wrong`, from 0.
solutions:
  - question: A baker makes 14 trays of 12 rolls and sells 95 rolls. How many are left?
    steps: ["14 × 12 = 168 rolls were baked.", "168 - 95 = 73 are left."]
    answer: "73"
    wrong: ["14 + 12 = 26 rolls were baked.", "95 - 26 = 69.", "So the answer is 69."]
    first_wrong: 0
  - question: Tickets cost $9 for adults and $6 for children. What do 4 adults and 7 children pay?
    steps: ["Adults pay 4 × 9 = 36.", "Children pay 7 × 6 = 42.", "Together that is 36 + 42 = 78."]
    answer: "78"
    wrong: ["Adults pay 4 × 9 = 36.", "Children pay 7 × 6 = 48.", "Together that is 36 + 48 = 84."]
    first_wrong: 1
  - question: A rope is 96 m long. A third is cut off, and then 15 m more. How many metres remain?
    steps: ["A third is 96 ÷ 3 = 32.", "That leaves 96 - 32 = 64.", "Then 64 - 15 = 49."]
    answer: "49"
    wrong: ["A third is 96 ÷ 3 = 32.", "Then 32 - 15 = 17.", "So the answer is 17."]
    first_wrong: 1
  - question: A coat costs $80 and is reduced by 25%. Delivery is $7. What is the total cost?
    steps: ["The reduction is 80 × 0.25 = 20.", "The coat costs 80 - 20 = 60.", "With delivery it is 60 + 7 = 67."]
    answer: "67"
    wrong: ["The coat costs 80 - 25 = 55.", "With delivery it is 55 + 7 = 62.", "So the answer is 62."]
    first_wrong: 0
  - question: A field is 23 m long and 11 m wide. Fencing costs $5 a metre. What does it cost to fence all round?
    steps: ["Two sides are 23 + 11 = 34.", "All four are 34 × 2 = 68.", "It costs 68 × 5 = 340.", "So the answer is 340."]
    answer: "340"
    wrong: ["The fence is 23 × 11 = 253.", "It costs 253 × 5 = 1265.", "So the answer is 1265."]
    first_wrong: 0
  - question: Noor reads 18 pages a day for 6 days. Her book has 150 pages. How many are still unread?
    steps: ["She has read 18 × 6 = 108.", "150 - 108 = 42 are unread."]
    answer: "42"
    wrong: ["She has read 18 × 6 = 108.", "150 - 108 = 58 are unread."]
    first_wrong: 1
  - question: A jar has 45 red beads, and 3 times as many blue ones. They are shared among 9 children. How many does each get?
    steps: ["There are 45 × 3 = 135 blue beads.", "That makes 135 + 45 = 180.", "Each gets 180 ÷ 9 = 20."]
    answer: "20"
    wrong: ["There are 45 × 3 = 135 blue beads.", "Each gets 135 ÷ 9 = 15.", "So the answer is 15."]
    first_wrong: 1
  - question: A bus has 52 people on it. At a stop 17 get off and 8 get on. How many are on it now?
    steps: ["52 - 17 = 35 stay on.", "Now there are 35 + 8 = 43."]
    answer: "43"
    wrong: ["52 - 17 = 35 stay on.", "Now there are 35 - 8 = 27.", "So the answer is 27."]
    first_wrong: 1
  - question: 5 notebooks cost $35. How much do 8 notebooks and a $4 pen cost?
    steps: ["One notebook is 35 ÷ 5 = 7.", "The notebooks are 7 × 8 = 56.", "With the pen it is 56 + 4 = 60."]
    answer: "60"
    wrong: ["The notebooks are 35 × 8 = 280.", "With the pen it is 280 + 4 = 284.", "So the answer is 284."]
    first_wrong: 0
  - question: A film lasts 2 hours and 25 minutes, after 12 minutes of adverts. How many minutes is that in all?
    steps: ["The hours are 2 × 60 = 120 minutes.", "The film is 120 + 25 = 145.", "In all it is 145 + 12 = 157."]
    answer: "157"
    wrong: ["The hours are 2 × 100 = 200 minutes.", "The film is 200 + 25 = 225.", "In all it is 225 + 12 = 237."]
    first_wrong: 0
  - question: 果园里有16行苹果树，每行15棵，梨树比苹果树少58棵。梨树有多少棵？
    steps: [苹果树有16×15=240棵。, 梨树有240-58=182棵。]
    answer: "182"
    wrong: [苹果树有16×15=240棵。, 梨树有240+58=298棵。, 答：298棵。]
    first_wrong: 1
  - question: 一支钢笔13元，一本练习本4元。买3支钢笔和7本练习本要多少元？
    steps: [钢笔要13×3=39元。, 练习本要4×7=28元。, 一共39+28=67元。]
    answer: "67"
    wrong: [钢笔要13×3=39元。, 练习本要4×7=32元。, 一共39+32=71元。]
    first_wrong: 1
  - question: 一袋米重84千克，先吃了四分之一，又吃了18千克。还剩多少千克？
    steps: [先吃了84÷4=21千克。, 剩下84-21=63千克。, 最后剩63-18=45千克。]
    answer: "45"
    wrong: [先吃了84÷4=21千克。, 最后剩21-18=3千克。, 答：3千克。]
    first_wrong: 1
  - question: 一辆汽车3小时行驶195千米。照这样的速度，7小时行驶多少千米？
    steps: [每小时行195÷3=65千米。, 一共行65×7=455千米。]
    answer: "455"
    wrong: [一共行195×7=1365千米。, 答：1365千米。]
    first_wrong: 0
  - question: 长方形菜地长19米，宽8米。每米篱笆6元，围一圈要多少元？
    steps: [长加宽是19+8=27米。, 一圈是27×2=54米。, 要54×6=324元。]
    answer: "324"
    wrong: [一圈是19×8=152米。, 要152×6=912元。, 答：912元。]
    first_wrong: 0
  - question: 图书角有132本书，借出47本，又还回19本。现在有多少本？
    steps: [借出后有132-47=85本。, 现在有85+19=104本。]
    answer: "104"
    wrong: [借出后有132-47=95本。, 现在有95+19=114本。]
    first_wrong: 0
  - question: 男生有28人，女生人数是男生的2倍。全体同学每6人一组，能分几组？
    steps: [女生有28×2=56人。, 一共56+28=84人。, 能分84÷6=14组。]
    answer: "14"
    wrong: [女生有28+2=30人。, 一共30+28=58人。, 答：58组。]
    first_wrong: 0
  - question: 一件外套原价150元，打八折后再减12元。要付多少元？
    steps: [打折后是150×0.8=120元。, 要付120-12=108元。]
    answer: "108"
    wrong: [打折后是150×0.8=120元。, 要付120+12=132元。, 答：132元。]
    first_wrong: 1
  - question: 小雨每天写24个字，写了5天，一共要写200个。还要写多少个？
    steps: [已经写了24×5=120个。, 还要写200-120=80个。]
    answer: "80"
    wrong: [已经写了24+5=29个。, 还要写200-29=171个。, 答：171个。]
    first_wrong: 0
  - question: 一场球赛踢了1小时35分，另有15分钟休息。一共多少分钟？
    steps: [踢球用了60+35=95分钟。, 一共95+15=110分钟。]
    answer: "110"
    wrong: [踢球用了100+35=135分钟。, 一共135+15=150分钟。, 答：150分钟。]
    first_wrong: 0
