"""Any joblib backend gives the results of one process."""

import os
import subprocess
import sys
import weakref

import joblib
import numpy as np
import pandas as pd
import pytest
from dask.sizeof import sizeof
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.linear_model import Ridge
from threadpoolctl import threadpool_info

from werm import BlendedERMRegressor, InverseVariance, WeightedERMRegressor
from werm._fitting.first_step import check_sample
from werm.dgp import SineRegression
from werm.experiments import compare, replicate
from werm.learners import TorchMLPRegressor
from werm.model_selection import VFoldSearchCV

X, y = SineRegression().sample(1200, 0)


def everything(n_jobs):
    shared = {"cv": 2, "n_jobs": n_jobs}
    search = VFoldSearchCV(Ridge(), {"alpha": [1, 1e4]}, criterion="penalty", **shared)
    trainer = WeightedERMRegressor(Ridge(), InverseVariance(), weight_fit="same")
    draws = replicate(lambda rng: {"u": rng.random()}, 4, n_jobs=n_jobs, random_state=0)
    return np.concatenate(
        [
            BlendedERMRegressor(random_state=0, **shared).fit(X, y).predict(X),
            search.fit(X, y).cv_results_["criterion_score"],
            compare(trainer, X, y, random_state=0, **shared)["ratio_high"],
            draws["u"],
        ]
    )


def most_threads_in_a_worker():
    def count(rng):
        return {"threads": max(pool["num_threads"] for pool in threadpool_info())}

    return replicate(count, 4, n_jobs=2)["threads"].max()


@pytest.fixture(scope="module")
def serial():
    return everything(1)


@pytest.fixture
def no_thread_limits(monkeypatch):
    for name in ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]:
        monkeypatch.delenv(name, raising=False)


def test_threads(serial):
    with joblib.parallel_config(backend="threading"):
        assert_allclose(everything(2), serial, rtol=1e-7)


def test_processes(serial, no_thread_limits):
    assert_allclose(everything(2), serial, rtol=1e-7)
    assert most_threads_in_a_worker() <= max(1, joblib.cpu_count() // 2)


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_mlps_in_workers(backend):
    model = WeightedERMRegressor(TorchMLPRegressor(n_steps=20), cv=2, random_state=0)
    expected = model.fit(X, y).predict(X)
    with joblib.parallel_config(backend=backend):
        model.set_params(n_jobs=2).fit(X, y)
    assert_allclose(model.predict(X), expected, rtol=1e-7)


def test_dask_cluster(serial, no_thread_limits):
    settings = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        LocalCluster(n_workers=2, **settings) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
    ):
        assert_allclose(everything(2), serial, rtol=1e-7)
        assert most_threads_in_a_worker() == 1


class Parcel(pd.DataFrame):
    """Counts how often it is packed for a worker."""

    n_packed = 0

    def __reduce_ex__(self, protocol):
        Parcel.n_packed += 1
        return pd.DataFrame, (self.to_numpy(),)


def test_the_table_goes_once_to_each_worker():
    Parcel.n_packed = 0
    VFoldSearchCV(Ridge(), {"alpha": [1, 2, 3]}, n_jobs=2).fit(Parcel(X), y)
    assert Parcel.n_packed == 2


def test_dask_sees_the_size_of_a_sample():
    table = np.zeros((100_000, 20))
    for form in (table, pd.DataFrame(table), sparse.csr_array(table + 1)):
        sample = check_sample(form, table[:, 0], target="numbers")
        assert 1 <= sizeof(weakref.ref(sample)()) / table.nbytes < 2


def test_progress_on_a_backend_that_cannot_stream(capsys):
    search = VFoldSearchCV(Ridge(), {"alpha": [1e9, 1]}, n_jobs=2, progress=True)
    with joblib.parallel_config(backend="multiprocessing"):
        assert search.fit(X, y + 9 * X[:, 0]).best_index_ == 1
    assert "10/10" in capsys.readouterr().err


def test_mlps_ignore_the_thread_settings_and_leave_them_alone():
    code = """
from concurrent.futures import ThreadPoolExecutor
import numpy as np, threadpoolctl, torch
from werm.learners import TorchMLPRegressor
X = np.random.default_rng(0).normal(size=(4000, 30))
model = TorchMLPRegressor(n_steps=20, batch_size=2048, random_state=0)
before = torch.get_num_threads()
# On some processors two threads give the same digits, so count the threads as well.
counts = set()
class CountThreads(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        if function is torch.autograd.grad:
            counts.add(torch.get_num_threads())
        return function(*args, **kwargs or {})
with CountThreads():
    on_two = model.fit(X, X[:, 0]).coefs_
assert counts == {1}, counts
assert torch.get_num_threads() == before
def limit_in_another_thread():
    with threadpoolctl.threadpool_limits(1):
        pools = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        return {pool["num_threads"] for pool in pools}
assert ThreadPoolExecutor(1).submit(limit_in_another_thread).result() == {1}
torch.set_num_threads(1)
with threadpoolctl.threadpool_limits(1):
    assert all(map(np.array_equal, on_two, model.fit(X, X[:, 0]).coefs_))
"""
    names = ["MKL_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"]
    environment = os.environ | dict.fromkeys(names, "2")
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)
