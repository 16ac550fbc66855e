"""Fit AutoGluon to the table in a folder, on one core. It runs in its own environment.

The folder holds train.parquet, whose target is the column "target", and test.parquet.
The predictions and the CPU seconds go to result.npz.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from autogluon.tabular import TabularPredictor


def cpu_seconds():
    return sum(os.times()[:4])  # with those of any child process


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    train = pd.read_parquet(folder / "train.parquet")
    test = pd.read_parquet(folder / "test.parquet")
    start = cpu_seconds()
    model = TabularPredictor("target", "regression", path=folder / "model", verbosity=1)
    model.fit(
        train, presets="medium_quality", num_cpus=1, excluded_model_types=["FASTAI"]
    )
    prediction = model.predict(test).to_numpy(float)
    np.savez(
        folder / "result.npz",
        prediction=prediction,
        seconds=cpu_seconds() - start,
        models=model.model_names(),
    )
