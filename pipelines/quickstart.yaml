# Every stage, on the model-written examples, in minutes on a laptop's CPU.
# It shows the machinery. So small a model on so little data does not become a good tutor.
name: quickstart
model: HuggingFaceTB/SmolLM2-135M-Instruct

data_dir: ../examples
data:
  logs: {files: [logs.jsonl]}
  cases: {files: [cases.jsonl]}
  rankings: {files: [rankings.jsonl]}

prompt: {templates: ../prompts}

sft:
  sources: {logs: 1.0, cases: 0.5}
  batch_size: 2
  learning_rate: 5.0e-4
  checkpoint_every: 10

reward:
  sources: [rankings]
  layers: 8
  epochs: 1
  batch_size: 4
  made: 16
  rubrics: ../reward
  probes: {on_failure: warn}

ppo:
  sources: [logs]
  max_prompt_tokens: 160
  rollouts: 4
  prompts_per_rollout: 2
  samples_per_prompt: 4
  max_new_tokens: 48
  learning_rate: 4.0e-4
  checkpoint_every: 1

evaluation:
  sources: [logs]
  prompts: 8
  max_new_tokens: 48

judge:
  sources: [rankings]
  backbone: distilbert/distilgpt2
  frozen: true
  made: 16
  rubrics: ../reward
  probes: {on_failure: warn}

gate:
  planning_problems: 2
  planning_tokens: 96
  difficult_tokens: 32
  difficult_turns: ../reward/gate/difficult_turns.yaml
