# Another round, for a small model on a CPU: it starts from the tutor in use, and reads all labels so far.
#   tutorloop annotate pull --out labels/pulled
#   tutorloop run next-round --out runs/round-2 --set data_dir=labels --set name=NAME --set model=NAME@production
# For a large model, give gpu-lora-zh or gpu-full-zh the same values.
name: quickstart
model: quickstart@production
optional_stages: true           # With few labels, it trains what it can. Only a pass at the gate promotes

data_dir: ../labels
data:                           # In this folder and any below it. Keep one pull here: each holds every answer so far
  logs: {files: ["**/logs.jsonl"], optional: true}
  cases: {files: ["**/cases.jsonl"], optional: true}
  rankings: {files: ["**/rankings.jsonl"], optional: true}

prompt: {templates: ../prompts}   # The tutor keeps the prompt that it was trained with, but for files edited here

sft:
  sources: {logs: 1.0, cases: 0.5, rankings: 1.0}
  token_budget: 30000           # What teachers annotated comes first
  batch_size: 2
  learning_rate: 2.0e-4

reward:
  sources: [rankings]
  frozen: true

ppo:
  sources: [logs, rankings]
  rollouts: 8
  prompts_per_rollout: 2
  samples_per_prompt: 4
  max_new_tokens: 48
  critic: shared
  learning_rate: 2.0e-4

evaluation:
  sources: [logs, rankings]
  prompts: 30
  max_new_tokens: 48

judge:
  sources: [rankings]
  backbone: distilbert/distilgpt2
  frozen: true

gate:
  planning_problems: 2
  planning_tokens: 128
  difficult_tokens: 40
  # Logs seldom hold plans, so neither model may write a valid one to compare.
  # Teachers may give ranks alone, from which the judge cannot learn the rubric's dimensions.
  allow_unchecked: [planning, dimensions]
