"""`foldproof teach`."""

import click

from foldproof.cli.common import OutputFile, OutputFolder, json_option, print_json, progress


@click.command("teach", short_help="Write an interactive lesson as one HTML file.")
@click.option(
    "-o", "--output", type=OutputFile(), default="lesson.html", show_default=True, help="The page."
)
@click.option(
    "--figures",
    type=OutputFolder(),
    help="Also save figures for slides there, as SVG, PDF and PNG, and the folding as a GIF.",
)
@click.option(
    "--exercises",
    type=OutputFolder(),
    help="Also write a sheet of exercises there, and its answers.",
)
@click.option("--jobs", default="-1", help="Cores to use; -1, the default, is all.")
@json_option
def command(
    output: str, figures: str | None, exercises: str | None, jobs: str, as_json: bool
) -> None:
    """Write an interactive lesson on the construction: one HTML file that works offline."""
    from foldproof.teach import save_figures, write_exercises, write_lesson

    saved = [] if figures is None else save_figures(figures)
    sheets = [] if exercises is None else write_exercises(exercises)
    with progress("Building and certifying") as update:
        lesson = write_lesson(output, progress=update, jobs=jobs)
    if as_json:
        print_json(
            lesson.as_dict()
            | {"figures": list(map(str, saved)), "exercises": list(map(str, sheets))}
        )
        return
    click.echo(f"Wrote {len(lesson.steps)} steps to {lesson.file}. Open it in a browser.")
    if saved:
        click.echo(f"Saved {len(saved)} figure files in {figures}.")
    if sheets:
        click.echo(f"Wrote {sheets[0]} and {sheets[1]}.")
    for note in lesson.notes:
        click.echo(note)
