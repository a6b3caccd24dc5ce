# A lesson for `tutorloop classroom`. A model wrote its problems.
topic: finding a fraction of an amount
grade: 5th
students: 24
levels: {weak: 0.3, average: 0.5, strong: 0.2}
steps: 12                       # Cycles of initiation, response and feedback
network: {neighbours: 2, rewiring: 0.1}
intervention: {name: gamified, from_step: 6}
problems:                       # Posed through the lesson
  - question: A ribbon of 48 cm is cut into 4 equal parts. How long are 3 of the parts?
    steps: [48 ÷ 4 = 12, 12 × 3 = 36]
    answer: 36
  - question: A class has 30 pupils in 5 equal teams. How many pupils are in 2 teams?
    steps: [30 ÷ 5 = 6, 6 × 2 = 12]
    answer: 12
  - question: A book of 72 pages has 8 equal chapters. How many pages are in 5 chapters?
    steps: [72 ÷ 8 = 9, 9 × 5 = 45]
    answer: 45
  - question: A tank of 90 litres fills 6 equal tubs. How many litres are in 4 tubs?
    steps: [90 ÷ 6 = 15, 15 × 4 = 60]
    answer: 60
test:                           # Taken before and after it
  - question: 36 eggs are packed equally in 3 trays. How many eggs are in 2 trays?
    steps: [36 ÷ 3 = 12, 12 × 2 = 24]
    answer: 24
  - question: 84 eggs are packed equally in 7 trays. How many eggs are in 3 trays?
    steps: [84 ÷ 7 = 12, 12 × 3 = 36]
    answer: 36
  - question: 56 seeds are sown equally in 4 rows. How many seeds are in 3 rows?
    steps: [56 ÷ 4 = 14, 14 × 3 = 42]
    answer: 42
  - question: 96 seeds are sown equally in 8 rows. How many seeds are in 5 rows?
    steps: [96 ÷ 8 = 12, 12 × 5 = 60]
    answer: 60
  - question: A path of 65 metres has 5 equal stretches. How long are 4 stretches?
    steps: [65 ÷ 5 = 13, 13 × 4 = 52]
    answer: 52
  - question: A path of 108 metres has 9 equal stretches. How long are 7 stretches?
    steps: [108 ÷ 9 = 12, 12 × 7 = 84]
    answer: 84
  - question: 52 cards are dealt equally to 4 players. How many cards do 2 players hold?
    steps: [52 ÷ 4 = 13, 13 × 2 = 26]
    answer: 26
  - question: 78 cards are dealt equally to 6 players. How many cards do 5 players hold?
    steps: [78 ÷ 6 = 13, 13 × 5 = 65]
    answer: 65
  - question: 45 beads make 3 equal strings. How many beads are on 2 strings?
    steps: [45 ÷ 3 = 15, 15 × 2 = 30]
    answer: 30
  - question: 91 beads make 7 equal strings. How many beads are on 4 strings?
    steps: [91 ÷ 7 = 13, 13 × 4 = 52]
    answer: 52
