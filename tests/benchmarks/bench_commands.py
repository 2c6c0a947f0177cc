"""The jobs of a finished study, from Python and as whole commands, at 100 and 1,000 cases.

    python -m tests.benchmarks.bench_commands [CASES ...]

Four readers have read and marked each case. The images are tiny, so that what grows is the number
of cases; `bench_building` has full-size ones. Each job is timed once: from Python after a first use
has loaded the libraries, and as a command with its start-up.
"""

import sys

import mammoreader as api
from tests.benchmarks.finished_study import finished_study
from tests.benchmarks.timing import command_seconds, median_seconds, scratch_folder, seconds_of


def jobs(study):
    """By name: the command, the suffix of its output, its options, and the same from Python."""

    def figure(study, out):
        api.write_case_figure(api.review_cases(study), 3, out)

    def for_ana(write):
        return ["--reader", "ana"], lambda study, out: write(study, out, "ana")

    return {
        "study status": ([study], None, [], api.study_status),
        "study verify": ([study], None, [], api.verify_study),
        "study packet": ([study], ".mrpacket", *for_ana(api.write_packet)),
        "study round": ([study], None, [], api.disputed_cases),
        "study truth": ([study], ".csv", [], api.write_truth_table),
        "study cases": ([study], None, [], api.review_cases),
        "study figure": ([study, 3], ".png", [], figure),
        "study labels": ([study], "", [], api.write_labels),
        "study plan": ([study], ".pdf", [], api.write_plan),
        "analyze": ([study], None, [], api.analyze),
        "export": ([study], ".xlsx", [], api.export),
        "share": ([study], ".zip", [], api.share_data),
        "report": ([study], ".docx", [], api.write_report),
        "study feedback": ([study], ".pdf", *for_ana(api.write_feedback)),
    }


def outputs(folder, name, suffix):
    return [] if suffix is None else [folder / f"{name}{suffix}"]


def main(sizes):
    print(f"--help: {median_seconds(lambda: command_seconds('--help'))[0]:.2f} s")
    with scratch_folder() as scratch:
        first = finished_study(scratch / "first use", 10)
        for name, (_, suffix, _, function) in jobs(first).items():
            function(first, *outputs(first.parent, name, suffix))
        for cases in sizes:
            study = finished_study(folder := scratch / str(cases), cases)
            for name, (inputs, suffix, options, function) in jobs(study).items():
                python = seconds_of(function, study, *outputs(folder, name, suffix))
                out = outputs(folder, f"{name} again", suffix)
                command = command_seconds(*name.split(), *inputs, *out, *options)
                print(f"{name}, {cases:,} cases: command {command:.2f} s, Python {python:.2f} s")


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [100, 1000])
