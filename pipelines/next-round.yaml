# Another round, for a small model on a CPU: it starts from the tutor in use, and trains on all labels so far.
#   tutorloop annotate pull --out labels
#   tutorloop run next-round --out runs/round-2 --set data_dir=labels --set name=NAME --set model=NAME@production
# For a large model, give a GPU recipe the same `model` and `data`.
name: quickstart
model: quickstart@production

data_dir: ../labels
data:                           # In this folder and any below it, so that each round's may have its own
  logs: {files: ["**/logs.jsonl"]}
  cases: {files: ["**/cases.jsonl"]}
  rankings: {files: ["**/rankings.jsonl"]}

sft:
  sources: {logs: 1.0, cases: 0.5, rankings: 1.0}
  token_budget: 30000
  batch_size: 2
  learning_rate: 2.0e-4

reward:
  sources: [rankings]
  frozen: true

ppo:
  sources: [logs]
  rollouts: 8
  prompts_per_rollout: 2
  samples_per_prompt: 4
  max_new_tokens: 48
  critic: shared
  learning_rate: 2.0e-4

evaluation:
  sources: [logs]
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
