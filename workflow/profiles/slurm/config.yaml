# One job a shard. Copy this folder to add your slurm_account and slurm_partition, or to do without GPUs.
executor: slurm
jobs: 64
# A batch shard that was killed, or ran out of time, carries on where it stopped.
retries: 3
keep-going: true
rerun-incomplete: true
latency-wait: 60
# Otherwise the plugin puts each job's command, and the paths in it, through a second shell.
slurm-pass-command-as-script: true

set-threads:
  batch_shard: 8
  align_shard: 8
default-resources:
  runtime: 120
  mem_mb: 16000 * attempt
set-resources:
  batch_shard:
    gpu: 1
  align_shard:
    gpu: 1
