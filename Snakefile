# snakemake --cores 8 all [--config scale=cpu]


include: "workflow/rules/common.smk"
include: "workflow/rules/measure.smk"
include: "workflow/rules/publish.smk"


rule all:
    default_target: True
    input:
        [path for publication in WORKFLOW.publications for path in WORKFLOW.outputs_of(publication)],
