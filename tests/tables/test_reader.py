"""The public reader, told how a table is written."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from werm import (
    BlendedERMRegressor,
    StackedERMRegressor,
    WeightedERMClassifier,
    WeightedERMRegressor,
    WermWarning,
)
from werm.learners import BoostedRegressor
from werm.selective import ConformalRegressor
from werm.tables import ColumnReader

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")

GERMAN = {"decimal": ",", "thousands": ".", "dayfirst": True}
TIMES = pd.Series(pd.date_range("2023-01-05 15:15", periods=90, freq="2003min"))


def read(values, **locale):
    return ColumnReader(**locale).fit_transform(pd.DataFrame({"a": values}))["a"]


def is_category(values, **locale):
    return read(values, **locale).dtype == "category"


def numerals(n):
    return [str(i) for i in range(n)]


@pytest.mark.parametrize(
    ("words", "decimal", "thousands"),
    [
        (["1.460", "-1.234.567,5", "558", "0,125"], ",", "."),
        (["1,460", "-1,234,567.5", "558", ".125"], ".", ","),
        (["1,460", "-12,34,567.5", "+558", "1.25E-1"], ".", ","),
        (["1 460", "−1\u202f234\xa0567,5", "558,", "0,125"], ",", " "),
        (["1'460", "-1’234’567.5", "558", "0.125"], ".", "'"),
        (["1460", "-1234567,5", "558", "1,25e-1"], ",", None),
        (["1.460", -1234567.5, 558, 0.125], ",", "."),
    ],
)
def test_numbers_of_each_country(words, decimal, thousands):
    numbers = read(words, decimal=decimal, thousands=thousands)
    assert numbers.tolist() == [1460, -1234567.5, 558, 0.125]


@pytest.mark.parametrize("others", [1, 50])
@pytest.mark.parametrize("word", ["1.460", "1.460,36"])
def test_a_thousands_mark_that_was_not_given_is_named(word, others):
    with pytest.raises(ValueError, match=f"'a'.*'{word}'.*thousands="):
        read([word, *numerals(others)], decimal=",")


@pytest.mark.parametrize("word", ["1.5", "0.558", "1234.567", "05.01.2023"])
def test_only_groups_of_three_are_thousands(word):
    reader = ColumnReader(**GERMAN).fit(pd.DataFrame({"a": ["1.460", "558"]}))
    with pytest.raises(ValueError, match=f"'{word}' cannot be read"):
        reader.transform(pd.DataFrame({"a": [word]}))


@pytest.mark.parametrize(
    "spelling", ["{}.{}.%Y", "{}/{}/%y", "{}-{}-%y", "{}.{}.%y", "{}/{}/%Y %I:%M %p"]
)
@pytest.mark.parametrize("dayfirst", [True, False])
@pytest.mark.parametrize("n", [1, 4, 90])
def test_dates_follow_dayfirst(spelling, dayfirst, n):
    spelling = spelling.format(*(["%d", "%m"] if dayfirst else ["%m", "%d"]))
    dates = read(TIMES[:n].dt.strftime(spelling), **GERMAN | {"dayfirst": dayfirst})
    expected = TIMES if "%M" in spelling else TIMES.dt.normalize()
    assert dates.tolist() == expected[:n].tolist()


@pytest.mark.parametrize("spelling", ["%Y-%m-%d", "%Y/%m/%d", "%b %d, %Y", "%d-%b-%y"])
@pytest.mark.parametrize("dayfirst", [True, False])
def test_dayfirst_leaves_plain_dates_alone(spelling, dayfirst):
    dates = read(TIMES[:4].dt.strftime(spelling), dayfirst=dayfirst)
    assert dates.tolist() == TIMES[:4].dt.normalize().tolist()


@pytest.mark.parametrize("spelling", ["%d/%m/%Y", "%d.%m.%y"])
def test_dates_that_contradict_dayfirst_are_refused(spelling):
    with pytest.raises(ValueError, match=r"'a'.*%d.%m.*dayfirst is False"):
        read(TIMES.dt.strftime(spelling), dayfirst=False)


@pytest.mark.parametrize("spelling", ["%H:%M", "%H:%M:%S", "%I:%M %p", "%I:%M:%S%p"])
def test_clock_times_are_durations(spelling):
    since_midnight = TIMES - TIMES.dt.normalize()
    assert read(TIMES.dt.strftime(spelling)).tolist() == since_midnight.tolist()


@pytest.mark.parametrize("spelling", ["%YQ%q", "%Y Q%q", "%Y-Q%q", "Q%q %Y", "Q%q/%Y"])
def test_a_quarter_is_its_first_day(spelling):
    quarters = pd.period_range("1995Q1", periods=40, freq="Q")
    assert read(quarters.strftime(spelling)).tolist() == quarters.start_time.tolist()


def test_types_names_and_index_of_the_result(messy):
    X = messy[0].assign(zoned=lambda t: t["day"].dt.tz_localize("Asia/Tokyo"))
    X["span"] = X["day"] - pd.Timestamp("2019-12-31 23:59:59.123456")
    reader = pickle.loads(pickle.dumps(ColumnReader().fit(X)))
    expected = X.astype(dict.fromkeys(["flag", "nullable_flag", "count"], float))
    for name in ["text", "string", "identifier"]:
        expected[name] = pd.Categorical(
            X[name].to_numpy(object, na_value=None).tolist()
        )
    expected["zoned"] = X["zoned"].dt.tz_convert("UTC")
    units = {"day": "M8[us]", "zoned": "datetime64[us, UTC]", "span": "m8[us]"}
    assert_frame_equal(reader.transform(X), expected.astype(units))
    assert reader.get_feature_names_out().tolist() == list(X)


def test_arrays_and_polars_tables():
    words = [["1,5", "north"], ["2", "south"]]
    table = ColumnReader(decimal=",").fit_transform(words)
    assert table.to_dict("list") == {"x0": [1.5, 2], "x1": ["north", "south"]}
    other = pl.DataFrame(words, ["x0", "x1"], orient="row")
    assert_frame_equal(ColumnReader(decimal=",").fit_transform(other), table)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
    ],
)
def test_scikit_learns_checks_of_names(check):
    check("ColumnReader", ColumnReader())


@pytest.mark.usefixtures("few_trees")
@pytest.mark.parametrize(
    "trainer",
    [
        WeightedERMRegressor,
        BlendedERMRegressor,
        StackedERMRegressor,
        WeightedERMClassifier,
    ],
)
def test_a_pipeline_on_german_text_equals_the_trainer_on_the_clean_table(trainer):
    rng = np.random.default_rng(0)
    rent, town = rng.integers(500, 2500, 90), rng.choice(["Ulm", "Köln"], 90)
    clean = pd.DataFrame({"day": TIMES.dt.normalize(), "rent": rent, "town": town})
    text = clean.assign(
        day=TIMES.dt.strftime("%d.%m.%Y"),
        rent=[f"{each:,}".replace(",", ".") for each in rent],
    )
    y = rent + 9 * np.arange(90) + 300 * rng.normal(size=90)
    y = y > 1900 if trainer is WeightedERMClassifier else y
    model = trainer(cv=2, random_state=0)
    expected = model.fit(clean, y).predict(clean[::3])
    piped = make_pipeline(ColumnReader(**GERMAN), model).fit(text, y)
    assert_allclose(piped.predict(text[::3]), expected)


@pytest.mark.parametrize(
    "model",
    [
        BoostedRegressor(max_iter=3),
        ConformalRegressor(BlendedERMRegressor(cv=2, random_state=0)),
    ],
)
def test_a_word_that_was_missing_in_fit_is_missing_in_any_batch(model):
    rooms, unknown = np.arange(600) % 8, np.arange(600) % 11 == 0
    X = pd.DataFrame({"rooms": np.where(unknown, "unknown", rooms.astype(str))})
    with pytest.warns(WermWarning, match="'unknown'") as caught:
        model.fit(X, rooms + np.random.default_rng(0).normal(size=600))
    assert len(caught) == 1
    gaps = pd.DataFrame({"rooms": np.full(unknown.sum(), np.nan)})
    assert_array_equal(model.predict(X[unknown]), model.predict(gaps))


@pytest.mark.parametrize(
    ("old", "new"), [(numerals(50), "136A"), (TIMES.dt.strftime("%H:%M:%S"), "22:07")]
)
def test_an_id_that_fit_never_met_is_missing_and_named(old, new):
    reader = ColumnReader().fit(pd.DataFrame({"a": old}))
    with pytest.warns(WermWarning, match=f"'{new}'.*missing"):
        assert reader.transform(pd.DataFrame({"a": [new]}))["a"].isna().all()


@pytest.mark.parametrize("words", [["4", "4.0", "4.5"], ["0.00", "-0.00", "1.00"]])
def test_everyday_spellings_of_one_number_are_not_codes(words):
    assert read(words).tolist() == [float(word) for word in words]


def test_twenty_distinct_values_are_few():
    assert is_category([f"{i} mg" for i in range(20)])
    with pytest.warns(WermWarning, match="'0 mg'"):
        read([f"{i} mg" for i in range(21)])
    assert is_category([f"${i}" for i in range(20)])
    with pytest.raises(ValueError, match=r"'\$0'"):
        read([f"${i}" for i in range(21)])


def test_nine_in_ten_are_nearly_all():
    with pytest.warns(WermWarning, match="categories"):
        assert is_category([*numerals(88), *(f"no {'x' * i}" for i in range(12))])
    with pytest.warns(WermWarning, match="8 of its 100"):
        assert not is_category([*numerals(92), *(f"no {'x' * i}" for i in range(8))])


def test_half_of_the_distinct_values_need_digits():
    assert is_category([*numerals(2) * 50, "low", "mid", "high"])
    with pytest.warns(WermWarning, match="'low'"):
        assert not is_category([*numerals(3) * 50, "low", "high"])


def test_ten_thousand_columns_are_the_most():
    assert ColumnReader().fit(np.zeros((2, 10_000))).n_features_in_ == 10_000
    with pytest.raises(ValueError, match="10,001 columns"):
        ColumnReader().fit(np.zeros((2, 10_001)))


@pytest.mark.parametrize(
    "locale", [{"decimal": ";"}, {"thousands": "."}, {"dayfirst": "yes"}]
)
def test_bad_settings_are_named(locale):
    with pytest.raises(ValueError, match=f"{next(iter(locale))} must be one of"):
        read(["1"], **locale)


MONTH_ENDS = pd.date_range("2013-01-31", periods=120, freq="ME")


@pytest.mark.parametrize("spelling", ["%d-%b-%y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y"])
def test_month_ends_are_not_taken_for_years(spelling):
    assert read(MONTH_ENDS.strftime(spelling)).tolist() == MONTH_ENDS.tolist()


def test_nor_are_the_first_days_of_months():
    firsts = MONTH_ENDS - pd.offsets.MonthBegin()
    assert read(firsts.strftime("%d-%b-%y")).tolist() == firsts.tolist()


@pytest.mark.parametrize(
    ("spelling", "dates"),
    [
        ("%d-%m-%y", MONTH_ENDS),
        ("%y-%m-%d", TIMES.dt.normalize()),
        ("%y/%m/%d", TIMES.dt.normalize()),
        ("%y/%m/%d", MONTH_ENDS - pd.offsets.MonthBegin()),
        ("%d/%m/%y", MONTH_ENDS - pd.offsets.MonthBegin() + pd.Timedelta(days=14)),
    ],
)
def test_a_tie_is_an_error_that_a_format_settles(spelling, dates):
    text = pd.DatetimeIndex(dates).strftime(spelling)
    with pytest.raises(ValueError, match=f"'a'.*{spelling}.*formats="):
        read(text)
    assert read(text, formats={"a": spelling}).tolist() == dates.tolist()


@pytest.mark.parametrize(
    ("values", "spelling", "expected"),
    [
        (["Jun-22", "n/a"], "%b-%y", [pd.Timestamp("2022-06-01"), pd.NaT]),
        (["1980:2"], "%Y:%q", [pd.Timestamp("1980-04-01")]),
        (["45:37"], "%M:%S", [pd.Timedelta(minutes=45, seconds=37)]),
        ([20240131], "%Y%m%d", [pd.Timestamp("2024-01-31")]),
        (["9 May 2020 CST"], "%d %b %Y CST", [pd.Timestamp("2020-05-09")]),
        (["01234", "1234"], "category", ["01234", "1234"]),
        ([5, 7], "category", [5, 7]),
    ],
)
def test_formats_read_the_rest_in_fit_and_later(values, spelling, expected):
    X = pd.DataFrame({"a": values})
    reader = ColumnReader(formats={"a": spelling})
    assert reader.fit_transform(X)["a"].tolist() == expected
    assert_frame_equal(reader.transform(X), reader.fit_transform(X))


@pytest.mark.parametrize(
    ("formats", "message"),
    [
        ({"b": "%Y"}, r"names \['b'\], but the columns are \['a'\]"),
        ("%Y", "formats must map"),
        ({"a": "date"}, "formats must map"),
        ({"a": "%Y:%q"}, "'1980:5' cannot be read"),
    ],
)
def test_bad_formats_are_named(formats, message):
    with pytest.raises(ValueError, match=message):
        read(["1980:1", "1980:5"], formats=formats)


def test_points_that_may_part_thousands_are_named():
    with pytest.raises(ValueError, match=r"'853' beside '1.908'.*thousands="):
        read(["853", "1.908"])
    assert read(["853", "1.908"], thousands=",").tolist() == [853, 1.908]
    with pytest.warns(WermWarning, match=r"'112.700'.*thousands="):
        read(["112.700", "2.270"])
    reader = ColumnReader().fit(pd.DataFrame({"a": ["853", "900"]}))
    with pytest.raises(ValueError, match=r"'1.908'.*thousands="):
        reader.transform(pd.DataFrame({"a": ["1.908"]}))


@pytest.mark.parametrize("proof", ["0.125", "2.5", "1234.567"])
def test_any_plain_fraction_in_the_table_shows_that_points_are_decimal(proof):
    assert read(["853", "1.908", proof])[1] == 1.908
    X = pd.DataFrame({"a": ["112.700", "2.270"], "b": proof})
    assert ColumnReader().fit_transform(X)["a"][0] == 112.7
