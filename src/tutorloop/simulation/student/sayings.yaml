# What the student says where no model words it. One of each list is drawn.
en:
  reader: ["The problem gives {givens}."]
  thinker: ["I will work out {plan}."]
  checker: ["My answer is {answer}."]
  list: [", "]
  then: [". Then ", ". Next, "]
  working: ["I did {lines}. ", "First, {lines}. "]
  first_try: ["{working}So my answer is {answer}.", "{working}I think the answer is {answer}."]
  sure: ["I went through it again, and my answer is still {answer}.", "Yes, I am sure. The answer is {answer}."]
  unmoved:
    - "I can't see anything wrong. My answer is still {answer}."
    - "It looks fine to me. I think the answer is {answer}."
    - "I don't know what to change. My answer is {answer}."
  doubting:
    - "Hmm, maybe something is off there, but I can't see how to fix it. My answer is still {answer}."
    - "Wait, I'm not so sure about that part now. So far my answer is {answer}."
  copying: ["Oh, OK. Then the answer is {answer}. I don't really see why.", "If you say so. The answer is {answer}."]
  understood: ["Oh, I see it now! {working}So the answer is {answer}.", "Now I get it. {working}My answer is {answer}."]
zh:
  reader: ["题目给了 {givens}。"]
  thinker: ["我打算算 {plan}。"]
  checker: ["我的答案是 {answer}。"]
  list: ["、"]
  then: ["，然后 ", "，再算 "]
  working: ["我先算 {lines}。", "先是 {lines}。"]
  first_try: ["{working}所以答案是 {answer}。", "{working}我觉得答案是 {answer}。"]
  sure: ["我又看了一遍，答案还是 {answer}。", "我确定，答案是 {answer}。"]
  unmoved: ["我看不出哪里不对，答案还是 {answer}。", "我觉得没问题呀，答案是 {answer}。", "我不知道该改哪里。我的答案是 {answer}。"]
  doubting: ["嗯，那里好像有点问题，可我还不会改。我的答案还是 {answer}。", "等等，那里我有点拿不准了。现在我的答案是 {answer}。"]
  copying: ["哦，那答案是 {answer}。不过我没太明白。", "好吧，答案是 {answer}。"]
  understood: ["哦，我明白了！{working}所以答案是 {answer}。", "我知道错在哪儿了。{working}答案是 {answer}。"]
