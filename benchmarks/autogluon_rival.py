"""AutoGluon as a rival. `make bench` sets up the environment in which it runs."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
from real_data import split

ROOT = Path(__file__).parents[1]
PYTHON = ROOT / ".venv-autogluon/bin/python"
ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")


# It takes about an hour in all, so `make clean` alone has it run again.
@joblib.Memory(ROOT / "_build", verbose=0).cache
def autogluon(table, seed, size):
    """Return its predictions, its CPU seconds and the names of its models."""
    X, y, X_test, _ = split(table, seed, *size)
    with TemporaryDirectory() as folder:
        X.assign(target=y).to_parquet(Path(folder, "train.parquet"))
        X_test.to_parquet(Path(folder, "test.parquet"))
        command = [PYTHON, ROOT / "benchmarks/autogluon_fit.py", folder]
        subprocess.run(command, check=True, env=os.environ | ONE_THREAD)
        with np.load(Path(folder, "result.npz")) as result:
            return (
                result["prediction"],
                float(result["seconds"]),
                list(result["models"]),
            )
