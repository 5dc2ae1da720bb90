"""The command line. Commands import what they need when they run, so that --help is quick."""

from derainbench.cli import bench, data, gpu, methods, photos, scoring, training, workflow
from derainbench.cli.common import command_group
from derainbench.support.errors import run_reporting_errors
from derainbench.support.process import configure_process

app = command_group("Reproduces the FreqMamba and GSDerainNet image-deraining papers.")
app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(workflow.reproduce)
app.command()(workflow.plan)
app.command()(workflow.report)
app.add_typer(data.app, name="data")
for command in (
    training.train,
    methods.evaluate,
    photos.restore,
    scoring.score,
    methods.cost,
    methods.methods,
    bench.bench,
    gpu.check_gpu,
):
    app.command()(command)


def main() -> None:
    configure_process()
    run_reporting_errors(lambda: app(prog_name="derainbench"))
