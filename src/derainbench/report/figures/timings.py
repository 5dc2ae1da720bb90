"""How long the filters take."""

from derainbench.plan.figures import PlannedFigure
from derainbench.plan.jobs import read_job_record
from derainbench.report.figures.style import MARKERS, Drawing, logarithmic, plots
from derainbench.support.tidy import read_csv


def filter_times(figure: PlannedFigure) -> Drawing:
    assert figure.timing is not None and figure.images is not None and figure.table is not None
    rows = read_csv(figure.timing.output)
    drawing, ((axis,),) = plots(1, 1, 7, 3.2)
    for marker, (label, chosen) in zip(MARKERS, figure.table.rows.items(), strict=False):
        times = [1000 * float(row["value"]) for row in rows if row["filter"] == chosen.method]
        axis.plot(range(1, len(times) + 1), times, marker=marker, markersize=4, linewidth=0.8, label=label)
    machine = read_job_record(figure.timing.record)["machine"]
    axis.set(xlabel=f"image of {figure.images.title}", ylabel="time (ms)")
    axis.set_title(f"{machine['processor']}, threads: {machine['threads']}")
    axis.xaxis.get_major_locator().set_params(integer=True)
    logarithmic(axis, "y")
    drawing.legend(loc="outside right center")
    return drawing
