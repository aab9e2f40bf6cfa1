"""From LendingClub's accepted-loans file to a scorecard and a validation report."""

import argparse
import shutil
import sys
from pathlib import Path

import pandas as pd

import monitor
from monitor.scorecard import development
from monitor.spec import points

AMOUNTS = ["fico_range_low", "dti", "revol_util", "annual_inc", "loan_amnt", "open_acc"]
TEXTS = ["id", "issue_d", "term", "purpose", "home_ownership", "loan_status"]
FINISHED = ["Fully Paid", "Charged Off"]


def read(file: Path) -> pd.DataFrame:
    try:
        loans = pd.read_csv(file, usecols=AMOUNTS + TEXTS, dtype=dict.fromkeys(TEXTS, str))
        # The file is several joined together, and each ended with lines of totals.
        loans = loans.dropna(subset="issue_d").rename(columns={"fico_range_low": "fico"})
        loans["issue_d"] = pd.to_datetime(loans["issue_d"], format="%b-%Y")
    except (OSError, ValueError, EOFError) as error:
        raise monitor.InputError(f"{file} is not a whole accepted-loans file: {error}") from error
    # "Does not meet the credit policy. Status:Fully Paid" is a loan that was paid.
    loans["loan_status"] = loans["loan_status"].str.replace(r".*Status:", "", regex=True)
    return loans


def show_bias(loans: pd.DataFrame) -> None:
    years = loans.assign(
        finished=loans["loan_status"].isin(FINISHED), bad=loans["loan_status"] == "Charged Off"
    ).groupby(loans["issue_d"].dt.year)
    print("Year      Loans  Finished  Bad, of the finished")
    for year, part in years:
        bad_rate = part["bad"].sum() / max(part["finished"].sum(), 1)
        print(f"{year} {len(part):10,} {part['finished'].mean():9.0%} {bad_rate:21.1%}")


def past_their_term(loans: pd.DataFrame) -> pd.DataFrame:
    """The loans whose last payment was due by the time of the file's newest loan."""
    month = loans["issue_d"].dt.year * 12 + loans["issue_d"].dt.month
    term = loans["term"].str.extract(r"(\d+)", expand=False).astype(int)
    return loans[month + term <= month.max()]


def run(file: Path, folder: Path, whole_terms: bool) -> None:
    loans = read(file)
    show_bias(loans)
    loans = past_their_term(loans) if whole_terms else loans
    loans = loans[loans["loan_status"].isin(FINISHED)]

    folder.mkdir(parents=True, exist_ok=True)
    model_file = Path(shutil.copy(Path(__file__).with_name("model.toml"), folder))
    made = development.develop(development.model_file(model_file), loans, holdout=0.2)
    (folder / "points.csv").write_bytes(points.to_csv(made.rows))
    earlier, later = made.figures.development, made.figures.holdout
    for title, side in (("Fitted on", earlier), ("Held out", later)):
        print(
            f"{title} {side.loans:,.0f} loans, {side.first_day:%Y-%m} to {side.last_day:%Y-%m}: "
            f"AUC {side.auc:.3f}, KS {side.ks:.3f}"
        )

    # Neither table has a score, so the points table scores both.
    held_out = loans["issue_d"] >= pd.Timestamp(later.first_day)
    spec = monitor.Spec.load(model_file)
    baseline = monitor.Baseline.fit(spec, loans[~held_out], sample="development")
    result = baseline.evaluate(loans[held_out])
    for ridge in result.evaluation.ridges:
        print(
            f"Ridge ({ridge.state}): {ridge.sql}: {ridge.bads:,.0f} bads of {ridge.loans:,.0f}, "
            f"against {ridge.expected_bads:,.0f} expected"
        )
    print(f"The report is {result.status}: {result.to_pdf(folder / 'report.pdf')}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, help="accepted_2007_to_2018Q4.csv.gz")
    parser.add_argument("--output", type=Path, default=Path("lendingclub-output"), help="a folder")
    parser.add_argument(
        "--whole-terms", action="store_true", help="keep only loans whose whole term has passed"
    )
    arguments = parser.parse_args()
    try:
        run(arguments.file, arguments.output, arguments.whole_terms)
    except monitor.MonitorError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(error.exit_status)
