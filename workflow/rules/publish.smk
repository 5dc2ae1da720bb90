"""A rule for each table, each group of figures, the cells and the report, named after it."""

for publication in WORKFLOW.publications:
    *files, stamp = WORKFLOW.outputs_of(publication)

    rule:
        name:
            publication.key
        input:
            WORKFLOW.inputs_of(publication),
        output:
            [report(path, category=publication.category) for path in files],
            stamp=stamp,
        localrule: True
        resources:
            processors=1,
        run:
            WORKFLOW.run(output.stamp)
