# Alternatives to logged outputs, for teachers to rank. It trains nothing, and needs no Argilla.
#   tutorloop annotate select logs.jsonl --task ranking --budget 100 --out week-1/selected.jsonl
#   tutorloop run sample --out runs/week-1 --set data_dir=week-1 --set 'sample.models=[my-tutor@production]'
name: sample

data:
  selected: {files: [selected.jsonl]}

sample:
  sources: [selected]
  models: [HuggingFaceTB/SmolLM2-135M-Instruct]
  candidates: 3
