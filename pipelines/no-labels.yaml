# For a team with logs and no labels yet: filter, SFT, evaluate.
#   tutorloop data import chats.jsonl --format chat --out data/logs.jsonl
#   tutorloop run no-labels --out runs/first --set data_dir=data
name: no-labels
model: HuggingFaceTB/SmolLM2-135M-Instruct

data_dir: ../examples
data:
  logs: {files: [logs.jsonl]}

prompt: {templates: ../prompts}

sft:
  sources: {logs: 1.0}
  # Dialogues where the tutor gave the answer away, or the learner never got there, are not copied.
  filter: {outcomes: [solved, unknown], min_rating: 3, keep_unrated: true}
  batch_size: 4
  row_tokens: 2048

evaluation:
  sources: [logs]
  prompts: 50
  max_new_tokens: 96
