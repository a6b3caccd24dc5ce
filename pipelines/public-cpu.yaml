# Real tutoring data, cut to about an hour on two CPU cores. The reward stage grows with MRBench.
#   tutorloop data download mathdial bridge mrbench --out data
#   tutorloop run public-cpu --out runs/public --set data_dir=data
name: public-cpu
model: HuggingFaceTB/SmolLM2-135M-Instruct

data_dir: ../data
data:
  mathdial: {format: mathdial, files: [mathdial/*.jsonl]}
  bridge: {format: bridge, files: [bridge/*.json]}
  mrbench: {format: mrbench, files: [mrbench/*.json]}

prompt: {max_tokens: 1024, templates: ../prompts}

sft:
  sources: {mathdial: 1.0, bridge: 1.0}
  token_budget: 30000
  batch_size: 2
  row_tokens: 1536
  learning_rate: 5.0e-4
  checkpoint_every: 10

# Bridge is not here: stock phrases tell its experts from its novices, and a reward model would learn those.
reward:
  sources: [mrbench]
  prompt: {max_tokens: 1024}
  frozen: true
  layers: 24
  folds: 5
  rubrics: ../reward

# 28 prompts of at most 280 tokens, each with 8 replies of at most 48: under 19,000 tokens an epoch.
ppo:
  sources: [mathdial]
  max_prompt_tokens: 280
  rollouts: 14
  prompts_per_rollout: 2
  samples_per_prompt: 8
  max_new_tokens: 48
  critic: shared
  learning_rate: 4.0e-4
  critic_learning_rate: 1.0e-4
  kl: {coefficient: 0.02, target: 8, horizon: 100}

evaluation:
  sources: [mathdial]
  prompts: 30
  max_prompt_tokens: 400
  samples_per_prompt: 3
  max_new_tokens: 48

# The same rankings on another backbone, so that the judge does not share what PPO can exploit.
judge:
  sources: [mrbench]
  backbone: distilbert/distilgpt2
  prompt: {max_tokens: 512}
  frozen: true
  layers: 3
  negatives: 1
  rubrics: ../reward

gate:
  planning_problems: 2
  planning_tokens: 128
  difficult_tokens: 40
  difficult_turns: ../reward/gate/difficult_turns.yaml
  # This data teaches no planning, so neither model may write a valid plan to compare.
  allow_unchecked: [planning]
