# One shard after another, each with every core and GPU of this machine.
cores: all
keep-going: true
rerun-incomplete: true
