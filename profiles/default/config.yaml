# Snakemake reads this by itself.
force-use-threads: true  # a rule only waits for its worker, which is a process of its own
keep-going: true  # one failing method does not stop the others
nolock: true  # its lock outlives a killed run; each training locks its own folder instead
rerun-incomplete: true
rerun-triggers: [mtime]  # settings, data and code are covered by the digests in the paths
scheduler: greedy
