# How each move is asked of a model. One of its frames is drawn, and the model writes the words that stand for "…",
# or the number for "#". {echo} is the last thing that a student said. A model wrote these.
en:
  teacher:
    none:
      instruction: Explain something, or tell the class what comes next.
      frames: ["Okay, so ….", "We're going to ….", "This is ….", "All right, now ….", "I'm going to ….", "Good, that's ….", "So we have ….", "Now we need to ….", "It's ….", "Let's ….", "Remember that ….", "And then we …."]
    keeping_together:
      instruction: Get everyone to listen, or to say it again.
      frames: ["Can you say that again, …?", "Does everybody see …?", "Can everybody hear …?", "Is everyone ready to …?", "Give me a thumbs up if ….", "Did everyone hear …?", "Are you all with me on …?"]
    getting_students_to_relate:
      instruction: Ask what the others think of a student's idea.
      frames: ["Do you agree or disagree that …?", "Who agrees that …?", "Does anyone disagree with …?", "Who can add on to …?"]
    restating:
      instruction: Repeat the student's words.
      frames: ["{echo}."]
    revoicing:
      instruction: Say the student's idea again in your own words.
      frames: ["{echo}, so ….", "So you're saying ….", "{echo}, which is …."]
    pressing_for_accuracy:
      instruction: Ask the class a short maths question.
      frames: ["What is …?", "How many …?", "What do we get when …?", "What would …?", "What's # times #?", "What do you call …?", "How much …?", "What number …?"]
    pressing_for_reasoning:
      instruction: Ask for the reason.
      frames: ["Why do you think …?", "Why is …?", "How do you know that …?", "Can you explain why …?"]
  student:
    none:
      instruction: Say something short that is no answer.
      frames: ["Hold on, let me ….", "I'm almost done with ….", "I need my ….", "I forgot my ….", "Okay, let me get my ….", "Yeah, I'm ready to ….", "Oh, I dropped my …."]
    relating_to_another:
      instruction: Answer your classmate's idea.
      frames: ["I agree with you that ….", "I disagree with her, ….", "I agree with him, ….", "No, what he said is …."]
    asking_for_information:
      instruction: Ask about what you do not follow.
      frames: ["What does … mean?", "How do you …?", "How come …?", "Wait, what is …?"]
    making_a_claim:
      instruction: Give your answer in a few words.
      frames: ["It's #.", "I got #.", "It would be #.", "The answer is #.", "It equals #.", "I think it's ….", "You get #.", "It's # and #.", "# times #.", "# is …."]
    providing_evidence:
      instruction: Give your reason.
      frames: ["Because # is ….", "Because if you ….", "It's # because ….", "It has to be #, because …."]
zh:
  teacher:
    none:
      instruction: 讲解一点内容，或者告诉全班下一步做什么。
      frames: ["好，…。", "接下来我们…。", "这就是…。", "我们先来…。", "记住，…。", "所以…。"]
    keeping_together:
      instruction: 让大家注意听，或者请人再说一遍。
      frames: ["大家注意听，…。", "谁能再说一遍…？", "都看黑板，…。", "和同桌说一说…。"]
    getting_students_to_relate:
      instruction: 问问其他同学怎么看这个想法。
      frames: ["你们同意…吗？", "谁对…有不同意见？", "谁来补充…？"]
    restating:
      instruction: 重复学生的话。
      frames: ["{echo}。"]
    revoicing:
      instruction: 用自己的话把学生的想法再说一遍。
      frames: ["你的意思是…。", "{echo}，也就是…。"]
    pressing_for_accuracy:
      instruction: 问全班一个简短的数学问题。
      frames: ["…是多少？", "有几个…？", "什么是…？", "哪一个…？"]
    pressing_for_reasoning:
      instruction: 追问理由。
      frames: ["为什么…？", "你怎么知道…？", "你能解释…吗？"]
  student:
    none:
      instruction: 说一句不是答案的短话。
      frames: ["哦，我…。", "等一下，…。", "嗯，我还没…。"]
    relating_to_another:
      instruction: 回应同学的想法。
      frames: ["我同意他说的，…。", "我不同意，…。", "我补充一点，…。"]
    asking_for_information:
      instruction: 问你没听懂的地方。
      frames: ["…是什么意思？", "怎么…？", "是不是要…？"]
    making_a_claim:
      instruction: 用几个字说出你的答案。
      frames: ["是#。", "我算出来是#。", "等于#。", "我觉得…。"]
    providing_evidence:
      instruction: 说出你的理由。
      frames: ["因为…。", "我是这样想的，…。"]
