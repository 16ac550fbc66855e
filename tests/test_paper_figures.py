"""The accuracy targets of the paper's two experiments, on the first few seeds."""

from paper_figures import classification, half_trained_regression, regression

from werm.experiments import replicate


def mean_risks(experiment):
    runs = replicate(experiment, 4, random_state=0)
    return runs.groupby("coverage")[["erm", "weighted"]].mean()


def test_figure_1_accuracy_of_the_learner():
    """Plain ERM meets these targets too, so they say nothing about the weights."""
    risk = mean_risks(regression)["weighted"]
    assert (risk[[0.1, 0.5, 0.9]] <= [0.0005, 0.001, 0.003]).all()


def test_figure_1_gain_from_the_weights():
    risk = mean_risks(half_trained_regression)
    assert risk["weighted"][0.1] < 0.5 * risk["erm"][0.1]


def test_figure_2():
    risk = mean_risks(classification)
    assert risk["erm"][0.5] > 0.3
    assert risk["weighted"].max() <= 0.005
