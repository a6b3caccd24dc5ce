title: {en: Labelling status, zh: 标注情况}
none: {en: None, zh: 无}
unchecked: {en: unchecked, zh: 未能检查}
all_the_same: {en: all the same, zh: 答案完全相同}
open: {en: open, zh: 待裁定}
colon: {en: ": ", zh: "："}
comma: {en: ", ", zh: "、"}

progress: {en: Progress, zh: 进度}
batch: {en: Batch, zh: 批次}
queue: {en: Dataset, zh: 数据集}
items: {en: Items, zh: 条目数}
finished: {en: Finished, zh: 已完成}
answers_wanted: {en: Answers to come, zh: 尚缺份数}

questions: {en: Agreement on each question, zh: 各题的一致性}
questions_note:
  en: >-
    Krippendorff's alpha is 1 for full agreement and 0 for chance. Below about 0.67, talk the question over and
    mend the guidelines. On fewer than 30 items it is a rough figure.
  zh: Krippendorff α 为 1 表示完全一致，为 0 表示与随机作答无异。低于 0.67 时，建议一起讨论这道题并修订指南。不足 30 条时仅供参考。
task: {en: Task, zh: 任务}
question: {en: Question, zh: 问题}
answered_twice: {en: Items answered twice, zh: 双人作答条数}
alpha: {en: Alpha, zh: α}

annotators: {en: Teachers, zh: 各位老师}
annotators_note:
  en: A sign is a reason to look at someone's answers. It proves nothing.
  zh: “留意”只是提示您看一看这位老师的答案，并不说明一定有问题。
not_started: {en: Teachers who have not started, zh: 尚未开始的老师}
notes: {en: Teachers' notes, zh: 老师的备注}
note: {en: Note, zh: 备注}
annotator: {en: Teacher, zh: 老师}
answers: {en: Answers, zh: 答案数}
agreement: {en: Same as the others, zh: 与他人一致的比例}
signs: {en: Signs, zh: 留意}
sign_first_candidate: {en: puts A first too often, zh: 过多地把 A 排在第一}
sign_one_answer: {en: always gives one answer, zh: 总是给出同样的答案}
sign_takes_suggestions: {en: never changes a suggestion, zh: 从不修改模型的建议}
sign_cannot_judge: {en: mostly cannot judge, zh: 多数条目选了“无法判断”}
sign_hurried: {en: takes under 3 seconds an item, zh: 每条用时不到 3 秒}

disputes: {en: Disputes, zh: 有分歧的条目}
disputes_note:
  en: "`tutorloop annotate refer` puts the open ones in a dataset for the leads. A lead's answer there settles it."
  zh: 运行 `tutorloop annotate refer` 可把待裁定的条目放入组长专用的数据集。组长作答后，以组长的答案为准。
item: {en: Item, zh: 条目}
begins: {en: It begins, zh: 开头}
answered_by: {en: Answered by, zh: 作答老师}
settled_by: {en: Settled by, zh: 裁定人}
changed_since: {en: " (it stands, though {} answered again)", zh: "（{} 此后修改过答案，裁定仍然有效）"}
in_argilla: {en: In Argilla, zh: Argilla 页面}
open_it: {en: Go to it, zh: 打开}
lead: {en: lead, zh: 组长}
back: {en: Back to the tables, zh: 返回表格}

unused: {en: Answers that are not trained on, zh: 未用于训练的答案}
reason: {en: Reason, zh: 原因}
reason_cannot_judge: {en: cannot judge, zh: 无法判断}
reason_overruled: {en: settled by a lead, zh: 已由组长裁定}
reason_not_kept: {en: not worth keeping, zh: 不保留}
reason_disputed: {en: awaiting a lead, zh: 等待组长裁定}
reason_incomplete: {en: incomplete, zh: 没有填完}
reason_outside_the_tree: {en: outside the tree, zh: 组合不在分类表中}

to_mend: {en: Answers to complete or correct, zh: 需要补全或修改的答案}
to_mend_note:
  en: A link to Argilla opens the answer for the teacher who gave it, so send it to them.
  zh: Argilla 链接只有作答的老师本人才能打开，请转发给对方。

withdrawn: {en: Answers that were withdrawn, zh: 已撤回的答案}
withdrawn_note:
  en: Their teachers discarded these after a pull. They stay in answers.jsonl, and are not trained on.
  zh: 这些答案在拉取之后被老师撤回。它们仍保存在 answers.jsonl 中，但不用于训练。
