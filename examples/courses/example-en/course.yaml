# A small course with two tasks in each of the five domains. The files beside this one are its material.
title: A week by the river
reveal_after: 3

# Each concept, with those that must come before it.
concepts:
  Following a story: []
  Imagery: [Following a story]
  Reading instructions: []
  Fractions: []
  Density: [Fractions, Reading instructions]

tasks:
  - id: ferry-why
    description: Read "The last ferry".
    question: Why does Nia turn the ferry back?
    answer: to fetch the baker's dog
    concepts: [Following a story]
    domain: literary_reading
    reading: story.md
    checks:
      - {question: "What does the baker leave on the ferry's seat?", answer: a loaf}
  - id: ferry-change
    description: Read "The last ferry". Find where the passengers' mood changes, and say what changes it.
    concepts: [Following a story]
    domain: literary_reading
    reading: story.md
    checks:
      - {question: "Who is the first to stop complaining?", answer: the man with the briefcase}

  - id: poem-picture
    description: Read "River in winter". Choose the picture that you like best, and say what it makes you feel.
    concepts: [Imagery]
    domain: literary_appreciation
    reading: poem.txt
    checks:
      - {question: "In the poem, what is the ice compared with?", answer: a lid}
  - id: poem-person
    description: In "River in winter" the river acts like a person. Find where, and say what that adds.
    concepts: [Imagery]
    domain: literary_appreciation
    reading: poem.txt
    checks:
      - {question: "What do we call it when a thing is described as if it were a person?", answer: personification}

  - id: filter-order
    description: Read how to build a water filter.
    question: Which layer does the muddy water meet first?
    answer: gravel
    concepts: [Reading instructions]
    domain: technical_reading
    reading: filter.md
    checks:
      - {question: "Which layer goes into the bottle first?", answer: cotton wool}
  - id: filter-depth
    description: Read how to build a water filter.
    question: How many centimetres deep are the layers, all together?
    steps: ["The layers are 2, 6 and 5 cm deep", "2 + 6 = 8", "8 + 5 = 13"]
    answer: 13
    concepts: [Reading instructions]
    domain: technical_reading
    reading: filter.md
    checks:
      - {question: "You pour in the water twice, as the steps say. How many millilitres is that in all?", answer: 500}

  - id: fraction-walk
    question: A river path is 24 km long. You walk $\frac{3}{4}$ of it. How many kilometres do you walk?
    steps: ["24 ÷ 4 = 6", "6 × 3 = 18"]
    answer: 18
    concepts: [Fractions]
    domain: scientific_problem
    checks:
      - {question: 'What is $\frac{2}{5}$ of 35?', answer: 14}
  - id: fraction-flask
    question: You drink $\frac{1}{2}$ of a flask of tea, and a friend drinks $\frac{1}{3}$. What fraction has gone?
    steps: ["1/2 = 3/6 and 1/3 = 2/6", "3/6 + 2/6 = 5/6"]
    answer: 5/6
    concepts: [Fractions]
    domain: scientific_problem
    checks:
      - {question: 'What is $\frac{1}{4} + \frac{1}{3}$?', answer: 7/12}

  - id: density-log
    description: A heavy log floats down the river, but a small pebble sinks. Explain why.
    concepts: [Density]
    domain: scientific_concept
    checks:
      - {question: "A block has a mass of 60 g and a volume of 20 cm³. What is its density, in grams for each cm³?", answer: 3}
  - id: density-ferry
    description: Steel sinks, yet the steel ferry floats. Explain how both can be true.
    concepts: [Density]
    domain: scientific_concept
    checks:
      - {question: "You cut a floating log in half. Is each half's density higher, lower or the same?", answer: the same}
