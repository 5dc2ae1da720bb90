"""Training, scoring and timing. Every output's path holds the digest of what it depends on."""


def gpus(wildcards):
    return WORKFLOW.gpus_for(wildcards.name)


# Checkpoints and weights are not declared, because Snakemake deletes declared outputs before it reruns a job.
rule train:
    output:
        RESULTS / "runs/{name}/run.json",
    priority: 2
    threads: THREADS
    resources:
        processors=min(THREADS, PROCESSORS),
        gpu=gpus,
        mem_mb=16000,
        runtime=24 * 60,
    run:
        WORKFLOW.run(output[0])


rule evaluate:
    input:
        lambda wildcards: [ancient(path) for path in WORKFLOW.inputs_of(wildcards.name)],
    output:
        RESULTS / "scores/{name}/scores.csv",
    priority: 1
    threads: THREADS
    resources:
        processors=min(THREADS, PROCESSORS),
        gpu=gpus,
        mem_mb=16000,
        runtime=4 * 60,
    run:
        WORKFLOW.run(output[0])


# The two timing rules claim every processor, so they run alone.
rule cost:
    output:
        RESULTS / "costs/{name}.json",
    threads: THREADS
    resources:
        processors=PROCESSORS,
        gpu=gpus,
        mem_mb=8000,
        runtime=20,
    run:
        WORKFLOW.run(output[0])


rule time_filters:
    output:
        RESULTS / "timings/{name}/scores.csv",
    threads: THREADS
    resources:
        processors=PROCESSORS,
        mem_mb=4000,
        runtime=60,
    run:
        WORKFLOW.run(output[0])
