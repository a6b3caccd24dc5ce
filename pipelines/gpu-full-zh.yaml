# Every weight, on several nodes, for Chinese, from your own logs and labels. It has not been run on a GPU.
# data_dir holds, at any depth, logs.jsonl and the files of one `tutorloop annotate pull`.
#   tutorloop submit gpu-full-zh --out runs/zh --cluster multi-node --set data_dir=data
name: gpu-full-zh
model: Qwen/Qwen3-8B
deepspeed: ../configs/deepspeed/zero3.json
# Where there is no vLLM, the built-in sampler takes its place. docs/speed.md says how to install it.
vllm: {command: vllm}

data_dir: ../examples
data:
  logs: {files: ["**/logs.jsonl"]}
  cases: {files: ["**/cases.jsonl"], optional: true}
  rankings: {files: ["**/rankings.jsonl"]}
  # Students who are right, partly right, lost and wrong, on those of your problems that have worked steps.
  made: {files: ["**/logs.jsonl", "**/problems.jsonl"], made: 600, optional: true}
  difficult: {files: [difficult.jsonl], shipped: true}
  plans: {files: [plans.jsonl], shipped: true}

prompt: {max_tokens: 3072, templates: ../prompts}

sft:
  sources: {logs: 1.0, cases: 1.0, rankings: 1.0, made: 0.5, difficult: 1.0, plans: 0.5}
  lora: null
  learning_rate: 1.0e-5
  epochs: 2
  batch_size: 32
  checkpoint_every: null

# A few thousand rankings are too few to train every weight of a reward model.
reward:
  sources: [rankings, made]
  backbone: Qwen/Qwen3-4B
  prompt: {max_tokens: 3072}
  deepspeed: ../configs/deepspeed/zero2.json
  learning_rate: 5.0e-5
  checkpoint_every: null
  rubrics: ../reward

ppo:
  sources: [logs, made]
  lora: null
  max_prompt_tokens: 2048
  rollouts: 100
  prompts_per_rollout: 64
  minibatches: 2
  max_new_tokens: 160
  learning_rate: 1.0e-6
  critic_learning_rate: 5.0e-6
  checkpoint_every: null

evaluation:
  sources: [logs]
  max_new_tokens: 160

# Another backbone, so that the judge does not share what PPO can exploit.
judge:
  sources: [rankings]
  backbone: Qwen/Qwen2.5-7B-Instruct
  prompt: {max_tokens: 3072}
  frozen: true
  rubrics: ../reward

gate:
  approval: true
  allow_unchecked: [dimensions]   # Teachers may give ranks alone, from which the judge cannot learn them
  difficult_turns: ../reward/gate/difficult_turns.yaml
