# The tutor's settings. `serve --settings FILE` takes a file that holds only the keys that you change.
care:
  # What a learner sees when a lesson pauses, or on calling an adult. Write your school's own people and numbers here.
  help:
    en: >-
      It sounds as if something serious may be going on, and you deserve help from a person.
      Please tell a teacher or another adult you trust now. If you are in danger, call your local emergency number.
      Your teacher will be told. You are not in trouble.
    zh: >-
      听起来你可能遇到了很难的事，应该有人来帮你。请现在就告诉老师，或者其他你信任的大人。如果你有危险，请马上拨打当地的紧急求助电话。我们会通知你的老师，你不会因此受到批评。
  phrases: []             # More words that pause a lesson, such as local slang
  ask_model: false        # Also ask the model about each message. It costs a call, and needs a capable model
  encoder: null           # The screen's encoder: a folder, or `off` for the rules alone, which miss most signs.
                          # null is $TUTORLOOP_CARE_ENCODER, or else the hub's copy
  head: null              # A file from `tutorloop care fit`. null is the one that comes with tutorloop

limits:
  message_characters: 1000
  requests_per_minute: 30 # For each learner. Reading does not count
  model_seconds: 120      # For one answer from an endpoint
  idle_minutes: 15        # A sign-in on the page ends after this long with no key press, click or scroll

follow_seconds: 2         # How often the registry's alias is looked at

request_fields: {}        # For each request to an endpoint, such as {top_k: 20}. See docs/endpoints.md

teaching:
  tries_at_a_task: 2      # Lessons on one task before the tutor moves on to the others
  rounds: 2               # Dialogues, each with its assessment, in one lesson
  questions: 2            # In an assessment. The course's own come first, and the model writes the rest
  learner_turns: 12       # In one dialogue
  drafts: 5               # Of one reply, before the tutor tries another role
  passages: 2             # Given to the model for one reply

# Bayesian knowledge tracing. These are usual values, not fitted ones.
tracing: {prior: 0.25, learn: 0.2, slip: 0.1, guess: 0.2, unsure: 0.35, mastered: 0.85}

# The task analysis router picks a domain, whose sub-chain picks one of its forms. You can add domains.
domains:
  literary_reading:
    description: {en: "reading literature: following what a story or poem says", zh: 文学阅读：读懂故事或诗歌写了什么}
    judging:
      en: Does the text settle the answer, or may readers fairly differ?
      zh: 答案由文本确定，还是不同读者可以有不同的理解？
    forms: [conversation, instruction]
  literary_appreciation:
    description: {en: "appreciating literature: how it is written and what it makes one feel", zh: 文学鉴赏：体会作品的写法与情感}
    judging:
      en: Appreciation welcomes many views, if each rests on the text.
      zh: 只要有文本依据，鉴赏可以有多种看法。
    forms: [conversation]
  technical_reading:
    description: {en: "reading technical text: instructions, labels or explanations", zh: 科技文本阅读：读懂说明、标签或科普文章}
    judging:
      en: Can the learner find it in the text by exploring, or must each step be checked?
      zh: 学习者能否自己在文本中探索出来，还是每一步都需要检查？
    forms: [inquiry, instruction]
  scientific_concept:
    description: {en: understanding a concept of science or mathematics, zh: 科学概念理解：理解科学或数学概念}
    judging:
      en: Is there a common misconception to challenge, and is the question settled or open?
      zh: 是否有需要质疑的常见误解？问题已有定论，还是可以争论？
    forms: [inquiry, instruction, debate]
  scientific_problem:
    description: {en: solving a problem of science or mathematics, zh: 科学问题解决：解答科学或数学问题}
    judging:
      en: Are there several ways worth exploring, or one method whose steps must be checked?
      zh: 有多种值得探索的解法，还是只有一种需要逐步检查的方法？
    forms: [inquiry, instruction]
