"""Reading 300,000 rows of text, against pandas when it is told each format."""

import numpy as np
import pandas as pd
from claims import fail_on_a_miss, hold_cost, hold_limit, published
from timing import best_times

from werm.tables import ColumnReader

N_ROWS = 300_000
GERMAN = {"decimal": ",", "thousands": ".", "dayfirst": True}


def ratio(time_format, locale):
    rng = np.random.default_rng(0)
    cents = rng.integers(100, 10**8, N_ROWS)
    seconds = pd.to_timedelta(rng.integers(10 * 365 * 86_400, size=N_ROWS), "s")
    amounts = pd.Series(cents / 100).map(
        "{:,.2f}".format if locale else "{:.2f}".format
    )
    if locale:
        amounts = amounts.str.translate(str.maketrans(".,", ",."))
    dates = (pd.Timestamp("2015-01-01") + seconds).strftime(time_format)
    text = pd.DataFrame({"amount": amounts, "date": dates})

    def by_pandas():
        plain = text["amount"]
        if locale:
            plain = plain.str.replace(".", "").str.replace(",", ".")
        times = pd.to_datetime(text["date"], format=time_format)
        return pd.DataFrame({"amount": pd.to_numeric(plain), "date": times})

    def by_reader():
        return ColumnReader(**locale).fit_transform(text)

    pd.testing.assert_frame_equal(by_reader(), by_pandas(), check_dtype=False)
    ours, peer = best_times(by_reader, by_pandas, repeats=5)
    print(f"{time_format}: {ours:.2f} s, {ours / peer:.2f} times as long as pandas")
    return ours / peer


if __name__ == "__main__":
    worst = max(
        ratio("%Y-%m-%d", {}),
        ratio("%Y-%m-%d %H:%M:%S", {}),
        ratio("%m/%d/%Y", {}),
        ratio("%d-%b-%y %H:%M", {}),
        ratio("%d.%m.%Y", GERMAN),
    )
    hold_limit("the worst of the spellings", worst, 2.5)
    hold_cost("the same", worst, published("told each format |"))
    fail_on_a_miss()
