"""A model on logs: `noctule predict`, and that side of `noctule score`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from noctule.cli import options as shared
from noctule.cli.output import note, print_json, print_table
from noctule.errors import BadInput

if TYPE_CHECKING:
    from noctule.learning.score import Score
    from noctule.logs.log import LogFormat

_BETTER_THAN_CHANCE = 0.1  # of mean recall


def score_logs(model: Path, logs: list[Path], form: "LogFormat", as_json: bool) -> None:
    from noctule.gcn.file import load_model
    from noctule.learning.score import score_on_log
    from noctule.logs.log import read_logs

    network = load_model(model)
    log = read_logs(logs, form, model=network)
    result = score_on_log(network, log)
    for sentence in (*log.notes, *result.notes):
        note(sentence)
    if result.delay_rows:
        note(f"The labels lag, as in training, so each is compared with the answer {result.delay_rows} rows earlier.")
    if result.training_rows:
        share = result.training_rows / result.rows
        note(f"This is no test: about {share:.0%} of these rows are the model's own training rows.")
    if as_json:
        print_json(result.figures())
    else:
        print_score(result)


def print_score(result: "Score") -> None:
    print(
        f"Accuracy {result.accuracy:.1%} on {result.rows:,} rows, and mean recall {result.mean_recall:.1%}. "
        f"The majority class, {result.majority_class}, scores {result.majority_accuracy:.1%}.\n"
    )
    recall, numbers = result.recall, [f"as {number}" for number in range(1, len(result.classes) + 1)]
    print_table(
        ["Label", "rows", "recall", *numbers],
        (
            [f"{number} {name}", row.sum(), f"{recall[name]:.1%}" if name in recall else "-", *row]
            for number, (name, row) in enumerate(zip(result.classes, result.confusion, strict=True), 1)
        ),
    )
    # A model that favours the rare turns may be less accurate than the majority class, and still far more use.
    tells_classes_apart = result.mean_recall > 1 / len(recall) + _BETTER_THAN_CHANCE
    if result.accuracy <= result.majority_accuracy and len(recall) > 1 and not tells_classes_apart:
        print(
            f"\nThat is no better than always {result.majority_class}. "
            "Record more turns, or, if that label means parked, leave it out with --keep."
        )
    if never := [name for name, rate in recall.items() if rate == 0]:
        print(f"\nThe model is never right about {', '.join(never)}.")


def predict(
    model: shared.ModelArgument,
    log: shared.LogArgument,
    sensors: shared.Sensors = None,
    label: shared.Label = None,
    unit: shared.Unit = None,
    no_echo_above: shared.NoEchoAbove = None,
    keep: shared.Keep = None,
    port: Annotated[str | None, Option(help="Let the board on this port compute the answers.")] = None,
) -> None:
    """Print the model's class for each row of a log."""
    from noctule.gcn.file import load_model
    from noctule.learning.replay import model_inputs
    from noctule.learning.score import check_sensors
    from noctule.logs.log import read_logs

    network = load_model(model)
    form = shared.log_format(sensors, label, unit, no_echo_above, keep)
    rows = read_logs([log], form, labelled=False, model=network)
    check_sensors(network, rows)
    inputs = model_inputs(network, rows)
    for sentence in rows.notes:
        note(sentence)
    if port is None:
        answers = network.decide(inputs).tolist()
    else:
        from noctule.link.board import connect
        from noctule.progress import progress_bar

        with connect(port) as board, progress_bar("Predicting") as report:
            if not board.holds("model", model.read_bytes()):
                raise BadInput(f"The board does not hold {model}; run `noctule flash {model}` first.")
            answers = board.decide(inputs, report)
    names = network.class_names
    print("\n".join(names[answer] for answer in answers))
